// The page: what is open, and the ways to open something else.

import { fileProblem, messageOf } from 'ctf-wasm/unstable';
import { useCallback, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Client } from '../client.js';
import { startDecoder } from '../decoder.js';
import { AwaitingEvents, CaptureBar } from '../live/capture-bar.js';
import { embeddedInput } from '../opening/embedded.js';
import { mayBeRaw, withFirmware } from '../opening/firmware.js';
import type { Input } from '../opening/input.js';
import { sampleInput, servedInput, urlInput } from '../opening/linked.js';
import { withPrograms } from '../opening/programs.js';
import { useDrop } from '../opening/use-drop.js';
import type { LiveSource, ProgramFile, Source, Status } from '../protocol.js';
import { fragmentOf, sourceIn, viewIn, writeFragment } from '../state/fragment.js';
import type { Change } from '../state/view.js';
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
  readonly client?: Client | undefined;
  readonly status: Status;
  readonly view: View;
  /** The timing that the client opened the trace with. */
  readonly timing?: View['timing'];
  /** Whether it was opened again for other clocks. */
  readonly isRetimed?: boolean;
  /** The programs that have been looked at for the metadata that it lacks. */
  readonly searched?: readonly ProgramFile[];
}

/** What is open or opening, ahead of the next render. */
interface Latest {
  serial: number;
  client?: Client | undefined;
  input?: Input | undefined;
  /** Rules that were dropped with no trace open. They apply to the next. */
  rules: string;
  /** Whether the programs have been shown with a trace, and so are not for the next. */
  areProgramsUsed?: boolean;
}

function freshView({ rules = '' }: Input): View {
  return { ...FRESH_VIEW, rules };
}

/** The same timing stays the same object, or any change of the address would open the trace again. */
function linkedView(fragment: URLSearchParams, input: Input, { timing }: View): View {
  const view = { ...freshView(input), ...viewIn(fragment, input.name) };
  return JSON.stringify(view.timing) === JSON.stringify(timing) ? { ...view, timing } : view;
}

function timed(source: Source, { timing, rules }: View): Source {
  return { ...source, clocks: timing && { ...timing, rules } };
}

export function App() {
  const [programs, setPrograms] = useState<readonly ProgramFile[]>([]);
  const [session, setSession] = useState<Session>();
  const latest = useRef<Latest>({ serial: 0, rules: '' }).current;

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
    latest.input?.live?.close();
    [latest.client, latest.input, latest.serial] = [undefined, undefined, latest.serial + 1];
    if (latest.areProgramsUsed) setPrograms([]);
    latest.areProgramsUsed = false;
    setSession(undefined);
  }, [latest]);

  const connect = useCallback(
    (source: Source | LiveSource) => {
      latest.client?.close();
      const client: Client = new Client(source, (status) =>
        setSession((old) =>
          old?.client === client ? { ...old, status: { ...old.status, ...status } } : old,
        ),
      );
      latest.client = client;
      return client;
    },
    [latest],
  );

  /** Another run of the capture that is open. Its times are its own. */
  const openRun = useCallback(
    (run: number) => {
      const live = latest.input?.live?.address();
      const client = live && connect({ live, run });
      const place = { window: undefined, selection: undefined, cursor: undefined };
      setSession((old) => {
        if (!old?.status.capture || !client) return old;
        const { state } = old.status.capture;
        const view = { ...old.view, ...place, isFollowing: run === state.runs.length - 1 };
        return {
          ...old,
          serial: ++latest.serial,
          client,
          view,
          status: { capture: { state, run } },
        };
      });
    },
    [latest, connect],
  );

  const open = useCallback(
    async (pending: Promise<Input> | Input, link: Session['link'] = [], address?: string) => {
      const asked = ++latest.serial;
      const outcome = await Promise.all([pending, startDecoder()]).then(
        ([input]) => input,
        messageOf,
      );
      if (asked !== latest.serial) return;
      if (typeof outcome !== 'string' && !outcome.source && !outcome.live) {
        if (outcome.programs?.length) setPrograms((old) => withPrograms(old, outcome.programs));
        if (outcome.rules === undefined) return;
        latest.rules = outcome.rules;
        return change({ rules: latest.rules, tab: 'rules' });
      }
      close();
      const { serial } = latest;
      if (typeof outcome === 'string') {
        const failure = { problems: [fileProblem('', outcome)], texts: [] };
        return setSession({ serial, link, status: { failure }, view: FRESH_VIEW });
      }
      const fragment = fragmentOf(address ?? location.href);
      const isSameLink = String(sourceIn(fragment)) === String(link);
      const view = {
        ...FRESH_VIEW,
        rules: outcome.rules ?? latest.rules,
        ...(isSameLink && viewIn(fragment, outcome.name)),
      };
      const source = outcome.live
        ? { live: outcome.live.address() }
        : outcome.source && timed(outcome.source, view);
      setPrograms((old) => withPrograms(old, outcome.programs));
      [latest.rules, latest.input] = ['', outcome];
      setSession({
        serial,
        link,
        input: outcome,
        client: source && connect(source),
        status: {},
        view,
        timing: view.timing,
      });
    },
    [latest, change, close, connect],
  );

  const openSample = () => open(sampleInput(), [['sample', '']]);
  const isDropHeld = useDrop(open);

  useLayoutEffect(() => {
    const follow = (address: string) => {
      const fragment = fragmentOf(address);
      const linked = fragment.has('sample') ? sampleInput() : urlInput(fragment);
      const input = linked ?? embeddedInput() ?? servedInput();
      if (input) void open(input, sourceIn(fragment), address);
      else
        setSession(
          (old) =>
            old?.input && {
              ...old,
              view: linkedView(fragment, old.input, old.view),
            },
        );
    };
    // By the time of the event, the view that is being left may have been written over the link.
    const onLink = ({ newURL }: HashChangeEvent) => follow(newURL);
    follow(location.href);
    addEventListener('hashchange', onLink);
    return () => removeEventListener('hashchange', onLink);
  }, [open]);

  const { serial, link, input, client, status = {}, view = FRESH_VIEW } = session ?? {};
  const { opened, capture } = status;
  const isUnsearched = programs.length > 0 && session?.searched !== programs;
  const needsFirmware =
    status.failure?.texts.length === 0 && isUnsearched && mayBeRaw(input?.source);
  const failure = needsFirmware ? undefined : status.failure;
  const newestRun = (capture?.state.runs.length ?? 0) - 1;
  const isBehind = capture !== undefined && view.isFollowing && capture.run < newestRun;

  useLayoutEffect(() => {
    if (isBehind) openRun(newestRun);
  }, [isBehind, newestRun, openRun]);

  useLayoutEffect(() => {
    if (opened) latest.areProgramsUsed = true;
  }, [opened, latest]);

  useLayoutEffect(() => {
    if (!needsFirmware || !input?.source) return;
    const asked = latest.serial;
    const found = withFirmware(input.source, programs).catch(() => undefined);
    void found.then((source) => {
      if (asked !== latest.serial) return;
      if (source) void open({ ...input, source, rules: view.rules });
      else setSession((old) => old && { ...old, searched: programs });
    });
  }, [needsFirmware, programs]);

  // No index holds for other clocks, so a fresh worker starts over.
  useLayoutEffect(() => {
    if (!session || !input?.source || view.timing === session.timing) return;
    const again = { serial: ++latest.serial, client: connect(timed(input.source, view)) };
    setSession({ ...session, ...again, status: {}, timing: view.timing, isRetimed: true });
  }, [session]);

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
          {...{ input, client, view, change, programs, setPrograms }}
          isRetimed={session?.isRetimed === true}
          status={{ ...status, opened }}
          onInput={open}
          onRun={openRun}
        />
      ) : (
        <>
          <Header title={input?.name || TITLE} onInput={session && open} />
          {!session && <Welcome onInput={open} onSample={openSample} programs={programs} />}
          {/* The capture goes on, and can still be stopped and saved. */}
          {input?.live && capture && failure && (
            <CaptureBar {...capture} capture={input.live} onRun={openRun} />
          )}
          {failure && <Failed failure={failure} input={input} onInput={open} />}
          {input?.live && capture && !failure && (
            <AwaitingEvents {...capture} capture={input.live} onRun={openRun} />
          )}
          {session && !capture && !failure && (
            <Opening progress={status.unpacked} onCancel={close} />
          )}
        </>
      )}
      {isDropHeld && <div class="drop-hint">Drop to open</div>}
    </>
  );
}
