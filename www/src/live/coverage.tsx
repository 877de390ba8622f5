// How much of a growing trace its figures are of, and which streams hold them up.

import type { StreamReach } from 'ctf-wasm/unstable';
import { formatCount } from '../format.js';
import type { Coverage, Status, TimeRange } from '../protocol.js';
import type { Axis } from '../state/axis.js';
import { useViewer } from '../state/context.js';

const MOST_NAMED = 3;

export interface Growth {
  readonly isGrowing: boolean;
  /** False while a capture has yet to say how far its streams have come. */
  readonly canAsk: boolean;
  /** A key that changes whenever the figures of the range may have changed. */
  readonly edge: bigint | number | undefined;
}

export function growthOf({ capture, reach, totals }: Status, range: TimeRange | undefined): Growth {
  const isGrowing = capture !== undefined && !reach?.isWhole;
  const untilNs = reach?.untilNs;
  // Where streams are not waited for, their events may yet come to any range.
  const isPassed = range && untilNs !== undefined && untilNs > range.endNs && reach?.waitsForSilent;
  const edge = isPassed ? range.endNs : (untilNs ?? totals?.events);
  return {
    isGrowing,
    canAsk: !isGrowing || reach !== undefined,
    edge: isGrowing ? edge : undefined,
  };
}

function listed(streams: readonly StreamReach[], axis: Axis): string {
  const named = streams
    .slice(0, MOST_NAMED)
    .map(({ name, reachedNs }) => `${name} after ${axis.formatMoment(axis.offsetOf(reachedNs))}`);
  const more = streams.length - named.length;
  return named.join(', ') + (more > 0 ? ` and ${formatCount(more)} more` : '');
}

/** As in "up to 2.5 s". */
export function extentOf({ untilNs, behind }: Coverage, axis: Axis): string {
  if (untilNs === undefined) return 'so far';
  const without = behind.length > 0 ? `, without ${listed(behind, axis)}` : '';
  return `up to ${axis.formatMoment(Math.max(0, axis.offsetOf(untilNs)))}${without}`;
}

export function SilentStreams() {
  const { client, status, axis } = useViewer();
  const { silent = [], waitsForSilent = true, isWhole } = status.reach ?? {};
  if (isWhole || (silent.length === 0 && waitsForSilent)) return null;
  const effect = waitsForSilent
    ? 'Figures and assertions wait there.'
    : 'What was under way there can seem too long.';
  return (
    <p class={`advice silent ${silent.length > 0 ? 'warning' : ''}`}>
      <span role="status">
        {silent.length > 0 && `No event has come from ${listed(silent, axis)}. ${effect}`}
      </span>
      <label>
        <input
          type="checkbox"
          checked={!waitsForSilent}
          onChange={() => void client.ask('setWaitsForSilent', !waitsForSilent)}
        />{' '}
        Go on without silent streams
      </label>
    </p>
  );
}
