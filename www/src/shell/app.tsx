// The page: what is open, and the ways to open something else.

import { fileProblem, messageOf } from 'ctf-wasm/unstable';
import { useCallback, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Client } from '../client.js';
import { embeddedInput } from '../opening/embedded.js';
import type { Input } from '../opening/input.js';
import { sampleInput, servedInput, urlInput } from '../opening/linked.js';
import { useDrop } from '../opening/use-drop.js';
import type { Status } from '../protocol.js';
import type { Change } from '../state/desk.js';
import { currentFragment, sourceIn, viewIn, writeFragment } from '../state/fragment.js';
import { FRESH_VIEW, type View } from '../state/view.js';
import { Failed } from './failed.js';
import { Header } from './header.js';
import { Opening, Welcome } from './welcome.js';
import { Workspace } from './workspace.js';

const TITLE = 'CTF viewer';
/** Browsers limit how often an address can change. */
const FRAGMENT_DELAY_MS = 150;

interface Session {
  /** Differs for each trace that is opened. */
  readonly serial: number;
  /** What in the fragment names the trace. */
  readonly link: readonly [string, string][];
  readonly input?: Input;
  readonly client?: Client;
  readonly status: Status;
  readonly view: View;
}

function freshView({ rules = '' }: Input): View {
  return { ...FRESH_VIEW, rules };
}

export function App() {
  const [session, setSession] = useState<Session>();
  const latest = useRef<{ serial: number; client?: Client | undefined; rules: string }>({
    serial: 0,
    rules: '',
  }).current;

  const change: Change = useCallback(
    (next) =>
      setSession(
        (old) =>
          old && {
            ...old,
            view: { ...old.view, ...(typeof next === 'function' ? next(old.view) : next) },
          },
      ),
    [],
  );

  const close = useCallback(() => {
    latest.client?.close();
    [latest.client, latest.serial] = [undefined, latest.serial + 1];
    setSession(undefined);
  }, [latest]);

  const open = useCallback(
    async (pending: Promise<Input> | Input, link: Session['link'] = []) => {
      const asked = ++latest.serial;
      const outcome = await Promise.resolve(pending).catch((cause: unknown) => messageOf(cause));
      if (asked !== latest.serial) return;
      if (typeof outcome !== 'string' && !outcome.source) {
        latest.rules = outcome.rules ?? '';
        return change({ rules: latest.rules, tab: 'rules' });
      }
      close();
      const { serial } = latest;
      if (typeof outcome === 'string') {
        const failure = { problems: [fileProblem('', outcome)], texts: [] };
        return setSession({ serial, link, status: { failure }, view: FRESH_VIEW });
      }
      const fragment = currentFragment();
      const isSameLink = String(sourceIn(fragment)) === String(link);
      const view = {
        ...FRESH_VIEW,
        rules: outcome.rules ?? latest.rules,
        ...(isSameLink && viewIn(fragment, outcome.name)),
      };
      const onStatus = (status: Status) =>
        setSession((old) =>
          old?.serial === serial ? { ...old, status: { ...old.status, ...status } } : old,
        );
      latest.rules = '';
      latest.client = outcome.source && new Client(outcome.source, onStatus);
      setSession({ serial, link, input: outcome, client: latest.client, status: {}, view });
    },
    [latest, change, close],
  );

  const openSample = () => open(sampleInput(), [['sample', '']]);
  const isDropHeld = useDrop(open);

  useLayoutEffect(() => {
    const follow = () => {
      const fragment = currentFragment();
      const linked = fragment.has('sample') ? sampleInput() : urlInput(fragment);
      const input = linked ?? embeddedInput() ?? servedInput();
      if (input) void open(input, sourceIn(fragment));
      else
        setSession(
          (old) =>
            old?.input && {
              ...old,
              view: { ...freshView(old.input), ...viewIn(fragment, old.input.name) },
            },
        );
    };
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, [open]);

  const { serial, link, input, client, status = {}, view = FRESH_VIEW } = session ?? {};
  const { opened, failure } = status;

  useLayoutEffect(() => {
    document.title = input?.name ? `${input.name} – ${TITLE}` : TITLE;
    if (!input || !link) return undefined;
    const timer = setTimeout(
      () => writeFragment(link, input.name, view, freshView(input)),
      FRAGMENT_DELAY_MS,
    );
    return () => clearTimeout(timer);
  }, [input, link, view]);

  return (
    <>
      {input && client && opened && !failure ? (
        <Workspace
          key={serial}
          {...{ input, client, view, change }}
          status={{ ...status, opened }}
          onInput={open}
        />
      ) : (
        <>
          <Header title={input?.name || TITLE} onInput={session && open} />
          {!session && <Welcome onInput={open} onSample={openSample} />}
          {failure && <Failed failure={failure} input={input} onInput={open} />}
          {session && !failure && <Opening progress={status.unpacked} onCancel={close} />}
        </>
      )}
      {isDropHeld && <div class="drop-hint">Drop to open</div>}
    </>
  );
}
