// The page: what is open, and the ways to open something else.

import { fileProblem, messageOf } from 'ctf-wasm/unstable';
import { useCallback, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Client } from '../client.js';
import { startDecoder } from '../decoder.js';
import { AwaitingEvents, CaptureBar } from '../live/capture-bar.js';
import { completed, isIncomplete } from '../opening/completing.js';
import { embeddedInput } from '../opening/embedded.js';
import type { Input } from '../opening/input.js';
import { sampleInput, servedInput, urlInput } from '../opening/linked.js';
import { withPrograms } from '../opening/programs.js';
import { useDrop } from '../opening/use-drop.js';
import type { LiveSource, ProgramFile, Source, Status } from '../protocol.js';
import { changed } from '../state/changing.js';
import { fragmentOf, sourceIn } from '../state/fragment.js';
import { cursorForLink, cursorOfLink } from '../state/linked-cursor.js';
import type { Change } from '../state/view.js';
import { FRESH_VIEW, type View } from '../state/view.js';
import { Failed } from './failed.js';
import { Header } from './header.js';
import { fragmentFor, linkedView } from './linked-view.js';
import { Opening, Welcome } from './welcome.js';
import { Workspace } from './workspace.js';

const TITLE = 'CTF viewer';
/** Browsers limit how often an address can change. */
const FRAGMENT_DELAY_MS = 150;
const RESTART_POLL_MS = 250;
const ENDS_CAPTURE =
  'Opening this ends the capture. What it has so far stays among the earlier captures. End it?';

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
  /** What was dropped before it, if that was only a part of a trace. */
  readonly earlier?: Input | undefined;
}

/** What is open or opening, ahead of the next render. */
interface Latest {
  serial: number;
  client?: Client | undefined;
  input?: Input | undefined;
  /** Rules that were dropped alone. They also apply to the next trace. */
  rules: string;
  /** Whether the programs have been shown with a trace, and so are not for the next. */
  areProgramsUsed?: boolean;
  /** Whether `input` has turned out to be only a part of a trace. */
  isPart?: boolean;
}

/** Whether the user is in the middle of something that another run would take away. */
function isUserBusy({ typed }: View): boolean {
  const isTyping =
    Object.keys(typed).length > 0 && document.activeElement?.matches('input, textarea');
  return isTyping || document.querySelector('dialog[open]') !== null;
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
            view: changed(old.view, typeof next === 'function' ? next(old.view) : next),
          },
      ),
    [],
  );

  const close = useCallback(() => {
    latest.client?.close();
    latest.input?.live?.close();
    [latest.client, latest.input, latest.serial] = [undefined, undefined, latest.serial + 1];
    if (latest.areProgramsUsed) setPrograms([]);
    [latest.areProgramsUsed, latest.isPart] = [false, false];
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
      const place = {
        window: undefined,
        selection: undefined,
        cursor: undefined,
        linkedCursor: undefined,
      };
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
      if (latest.input?.live?.endsOnClose?.() && !confirm(ENDS_CAPTURE)) return;
      const earlier = latest.isPart ? latest.input : undefined;
      if (typeof outcome === 'string') {
        close();
        const { serial } = latest;
        const failure = { problems: [fileProblem('', outcome)], texts: [] };
        return setSession({ serial, link, status: { failure }, view: FRESH_VIEW });
      }
      const fragment = fragmentOf(address ?? location.href);
      const isSameLink = String(sourceIn(fragment)) === String(link);
      const isDropped = address === undefined && link.length === 0;
      // A link's own rules yield only to those that were dropped on the empty page.
      const waiting = isDropped || !latest.input ? latest.rules || undefined : undefined;
      const dropped = outcome.rules === undefined ? waiting : isDropped ? outcome.rules : undefined;
      const view = await linkedView(
        isSameLink ? fragment : new URLSearchParams(),
        outcome,
        dropped,
      );
      if (asked !== latest.serial) return;
      // The programs of a part are meant for the whole.
      if (earlier) latest.areProgramsUsed = false;
      close();
      const { serial } = latest;
      const source = outcome.live
        ? { live: outcome.live.address(), run: view.run }
        : outcome.source && timed(outcome.source, view);
      setPrograms((old) => withPrograms(old, outcome.programs));
      [latest.rules, latest.input] = ['', outcome];
      setSession({
        serial,
        link,
        input: outcome,
        earlier,
        client: source && connect(source),
        status: {},
        view,
        timing: view.timing,
      });
    },
    [latest, change, close, connect],
  );

  const openSample = () => open(sampleInput(), [['sample', '']]);
  const dropHint = useDrop(open);

  useLayoutEffect(() => {
    const follow = (address: string) => {
      const fragment = fragmentOf(address);
      const linked = fragment.has('sample') ? sampleInput() : urlInput(fragment);
      const input = linked ?? embeddedInput() ?? servedInput();
      if (input) void open(input, sourceIn(fragment), address);
      else if (latest.input) void relink(latest.input, fragment);
    };
    const relink = async (input: Input, fragment: URLSearchParams) => {
      const view = await linkedView(fragment, input);
      setSession((old) => {
        if (old?.input !== input) return old;
        // The same timing stays the same object, or the trace would be opened again.
        const { timing, typed } = old.view;
        const isSame = JSON.stringify(view.timing) === JSON.stringify(timing);
        return { ...old, view: { ...view, typed, timing: isSame ? timing : view.timing } };
      });
    };
    // By the time of the event, the view that is being left may have been written over the link.
    const onLink = ({ newURL }: HashChangeEvent) => follow(newURL);
    follow(location.href);
    addEventListener('hashchange', onLink);
    return () => removeEventListener('hashchange', onLink);
  }, [open, latest]);

  const { serial, link, input, client, status = {}, view: chosen = FRESH_VIEW } = session ?? {};
  const { opened, capture } = status;
  const byName = opened?.streamsByName;
  const linked = byName && chosen.linkedCursor && cursorOfLink(chosen.linkedCursor, byName);
  const view = useMemo(() => (linked ? { ...chosen, cursor: linked } : chosen), [chosen, linked]);
  const isUnsearched = programs.length > 0 && session?.searched !== programs;
  const isPart = input?.source !== undefined && isIncomplete(status);
  const isCompleting = isPart && (isUnsearched || session?.earlier !== undefined);
  const failure = isCompleting ? undefined : status.failure;
  const newestRun = (capture?.state.runs.length ?? 0) - 1;
  const isBehind =
    capture !== undefined &&
    view.isFollowing &&
    capture.run < newestRun &&
    capture.state.contact !== 'lost';
  latest.isPart = isPart;

  useLayoutEffect(() => {
    if (!isBehind) return undefined;
    if (!isUserBusy(view)) return openRun(newestRun);
    const timer = setInterval(() => isUserBusy(view) || openRun(newestRun), RESTART_POLL_MS);
    return () => clearInterval(timer);
  }, [isBehind, newestRun, openRun, view.typed]);

  useLayoutEffect(() => {
    if (opened) latest.areProgramsUsed = true;
  }, [opened, latest]);

  useLayoutEffect(() => {
    if (!isCompleting || !input) return;
    const asked = latest.serial;
    const found = completed(input, programs, session?.earlier).catch(() => undefined);
    void found.then((whole) => {
      if (asked !== latest.serial) return;
      if (whole) void open({ ...whole, rules: view.rules || session?.earlier?.rules });
      else setSession((old) => old && { ...old, searched: programs, earlier: undefined });
    });
  }, [isCompleting, programs]);

  // No index holds for other clocks, so a fresh worker starts over.
  useLayoutEffect(() => {
    if (!session || !input?.source || view.timing === session.timing) return;
    const again = { serial: ++latest.serial, client: connect(timed(input.source, view)) };
    setSession({ ...session, ...again, status: {}, timing: view.timing, isRetimed: true });
  }, [session]);

  useLayoutEffect(() => {
    document.title = input?.name ? `${input.name} – ${TITLE}` : TITLE;
    if (!input || !link) return undefined;
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const run = view.isFollowing ? undefined : (capture?.run ?? view.run);
      const linkedCursor =
        view.linkedCursor ?? (view.cursor && cursorForLink(view.cursor, byName ?? []));
      const fragment = await fragmentFor(link, input, { ...view, run, linkedCursor });
      if (isCurrent) history.replaceState(null, '', `#${fragment}`);
    }, FRAGMENT_DELAY_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [input, link, view, capture?.run]);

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
      {dropHint && <div class="drop-hint">{dropHint}</div>}
    </>
  );
}
