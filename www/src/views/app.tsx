import { useLayoutEffect } from 'preact/hooks';
import type { RowRange } from '../messages.js';
import { servedInput } from '../opening/served.js';
import { useDrop } from '../opening/use-drop.js';
import { type TraceState, useTrace } from '../use-trace.js';
import { EventTable } from './event-table.js';
import { FolderButton } from './folder-button.js';
import { ProblemList, ProblemPanel } from './problems.js';
import { Summary } from './summary.js';

const TITLE = 'CTF viewer';

export function App() {
  const { state, open, requestRows } = useTrace();
  const isDropHeld = useDrop(open);

  useLayoutEffect(() => {
    const served = servedInput();
    if (served) open(served);
  }, [open]);

  useLayoutEffect(() => {
    document.title = state?.name ? `${state.name} – ${TITLE}` : TITLE;
  }, [state?.name]);

  return (
    <>
      <header>
        <h1>{state?.name || TITLE}</h1>
        {state?.overview && !state.failure && (
          <Summary overview={state.overview} totals={state.totals} />
        )}
        {state && <FolderButton onInput={open} />}
      </header>
      <main>
        {state ? (
          <TraceView key={state.serial} state={state} requestRows={requestRows} />
        ) : (
          <section class="welcome">
            <h2>Drop a trace folder or archive here</h2>
            <p>
              A Common Trace Format trace is a folder with a <code>metadata</code> file and its
              streams, as LTTng, barectf, Zephyr and hw-bridge write it.
            </p>
            <FolderButton onInput={open} />
            <p>It is decoded in this browser. Nothing is uploaded.</p>
          </section>
        )}
      </main>
      {isDropHeld && <div class="drop-hint">Drop to open</div>}
    </>
  );
}

interface TraceViewProps {
  state: TraceState;
  requestRows(range: RowRange): void;
}

function TraceView({ state, requestRows }: TraceViewProps) {
  const { failure, overview, totals, rows, listingProblems = [] } = state;
  if (failure) {
    return (
      <section class="failure" role="alert">
        <h2>This could not be opened as a trace</h2>
        <ProblemList problems={[...listingProblems, ...failure]} />
        <p>Drop another trace to try again.</p>
      </section>
    );
  }
  if (!overview) return <p class="notice">Opening…</p>;
  return (
    <>
      <ProblemPanel
        problems={[...listingProblems, ...overview.problems, ...(totals?.problems ?? [])]}
        totals={totals}
      />
      {totals?.events ? (
        <EventTable total={totals.events} loaded={rows} requestRows={requestRows} />
      ) : (
        <p class="notice">{totals?.isComplete ? 'No events were found.' : 'Reading…'}</p>
      )}
    </>
  );
}
