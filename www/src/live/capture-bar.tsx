// How a live capture is going, and its controls.

import { type CaptureState, hasStreams, type LiveCapture } from '../capture.js';
import { counted, formatBytes } from '../format.js';

const ENDINGS: Readonly<Record<string, string>> = {
  'end-of-input': 'the input ended',
  duration: 'its time was up',
  'max-size': 'it reached its size',
  interrupted: 'it was stopped',
  'hang-up': 'its terminal hung up',
  'idle-timeout': 'the target fell silent',
  disconnected: 'the link closed',
  failed: 'it failed',
};
const LOST =
  'hw-bridge does not answer. It has stopped, or the connection is cut; the page keeps trying.';
const GONE =
  'hw-bridge is no longer serving. To see more than is in view, drop the trace’s folder here.';
const STALLED = 'hw-bridge has stopped reading. It waits for its link, its disk or its terminal.';

interface CaptureProps {
  capture: LiveCapture;
  state: CaptureState;
  /** The index of the one that is shown. */
  run: number;
  onRun(run: number): void;
  following?: { readonly isOn: boolean; set(isOn: boolean): void };
}

function lossesOf({ lostPackets, lostEvents, rejectedBytes, advice }: CaptureState): string {
  const lost = [
    lostPackets && `${counted(lostPackets, 'packet')} on the way`,
    lostEvents && `${counted(lostEvents, 'event')} on the target`,
  ].filter(Boolean);
  if (lost.length > 0) return `lost ${lost.join(', ')}`;
  if (lostPackets === null && lostEvents === null) return 'no counters of losses';
  // The counters know nothing of bytes that came and could not be used.
  if (rejectedBytes > 0 || advice) return '';
  if (lostPackets === null) return 'no events lost';
  return lostEvents === null ? 'no packets lost' : 'nothing lost';
}

function modeOf({ state: { ending, contact, runs }, run, following }: CaptureProps): string {
  if (ending !== null) return 'Ended';
  if (contact) return contact === 'lost' ? 'Disconnected' : 'Stalled';
  if (following?.isOn === false) return 'Paused';
  return run < runs.length - 1 ? 'Restarted' : 'Live';
}

export function CaptureBar(props: CaptureProps) {
  const { capture, state, run, onRun, following } = props;
  const { link, ending, contact, bytesPerSecond, rejectedBytes, runs, advice } = state;
  const [isRunning, isLost, mode] = [ending === null, contact === 'lost', modeOf(props)];
  const trouble = isLost ? (isRunning ? LOST : GONE) : contact && STALLED;
  const facts = [
    ending && ENDINGS[ending],
    link,
    isRunning && !contact && `${formatBytes(bytesPerSecond)}/s`,
    lossesOf(state),
    rejectedBytes > 0 && `${formatBytes(rejectedBytes)} rejected`,
    runs.length > 1 && counted(runs.length - 1, 'restart'),
  ];
  return (
    <section class="capture-bar" aria-label="Capture">
      <strong class={mode.toLowerCase()}>{mode}</strong>
      <span class="facts">{facts.filter(Boolean).join(' · ')}</span>
      {runs.length > 1 && (
        <select
          aria-label="Run"
          title="Each restart of the target begins another trace"
          value={run}
          disabled={isLost}
          onChange={(event) => onRun(Number(event.currentTarget.value))}
        >
          {runs.map(({ name }, index) => (
            <option key={name} value={index}>
              {name}
            </option>
          ))}
        </select>
      )}
      {following && isRunning && (
        <button
          type="button"
          class={following.isOn ? '' : 'primary'}
          title="The capture goes on either way (F)"
          onClick={() => following.set(!following.isOn)}
        >
          {following.isOn ? 'Pause' : 'Follow'}
        </button>
      )}
      {isRunning && (
        <button type="button" disabled={isLost} onClick={() => capture.stop()}>
          Stop capture
        </button>
      )}
      {capture.Tools && <capture.Tools state={state} />}
      {advice && following && <p role="alert">{advice}</p>}
      {trouble && <p role="alert">{trouble}</p>}
    </section>
  );
}

/** The page of a capture that has no trace to show yet. */
export function AwaitingEvents(props: CaptureProps) {
  const { ending, advice, runs } = props.state;
  const paths = runs[props.run]?.files.map(({ name }) => name) ?? [];
  return (
    <>
      <CaptureBar {...props} />
      <main class="notice">
        <p>
          {hasStreams(paths)
            ? 'Opening…'
            : ending === null
              ? 'Waiting for the first events…'
              : 'Nothing was captured.'}
        </p>
        {advice && <p role="alert">{advice}</p>}
      </main>
    </>
  );
}
