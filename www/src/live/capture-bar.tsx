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
  gone: 'the bridge has gone',
};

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

export function CaptureBar({ capture, state, run, onRun, following }: CaptureProps) {
  const { link, ending, bytesPerSecond, rejectedBytes, runs, advice } = state;
  const isRunning = ending === null;
  const mode = isRunning ? (following?.isOn === false ? 'Paused' : 'Live') : 'Ended';
  const facts = [
    !isRunning && ENDINGS[ending],
    link,
    isRunning && `${formatBytes(bytesPerSecond)}/s`,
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
        <button type="button" onClick={() => capture.stop()}>
          Stop capture
        </button>
      )}
      {capture.Tools && <capture.Tools state={state} />}
      {advice && following && <p role="alert">{advice}</p>}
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
