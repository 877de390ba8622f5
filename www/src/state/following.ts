// Keeping the newest events of a live capture in view, until the user looks back.

import { useCallback, useMemo, useRef } from 'preact/hooks';
import { mainAnalysis } from '../main-analysis.js';
import type { Status } from '../protocol.js';
import type { Axis } from './axis.js';
import type { Change, Range, View } from './view.js';

/** About the most events in view at which single spans can still be seen. */
const EVENTS_IN_VIEW = 1000;
/** The share of the window that is left free after the newest event. */
const LEAD = 0.02;

/** The nearest of 1, 2, 5, 10 and so on, so that the scale does not creep. */
function rounded(length: number): number {
  const step = Math.round(3 * Math.log10(Math.max(1, length)));
  return ([1, 2, 5][step % 3] ?? 1) * 10 ** Math.floor(step / 3);
}

function trailOf(
  { totals, analyses }: Status,
  axis: Axis,
  chosen: number | undefined,
): Range | undefined {
  // The lanes wait for the slowest stream, so they end a little before the table.
  const newest = mainAnalysis(analyses)?.reachedNs ?? totals?.endNs;
  if (newest === undefined || totals?.endNs === undefined) return undefined;
  const length = chosen ?? rounded((axis.offsetOf(totals.endNs) * EVENTS_IN_VIEW) / totals.events);
  const end = axis.offsetOf(newest) + LEAD * length;
  return end > length && length < axis.extent.end ? { begin: end - length, end } : undefined;
}

/** Gives the view as it is shown, and a `change` that pauses on any step away from the newest events. */
export function useFollowing(status: Status, axis: Axis, chosen: View, choose: Change) {
  const isLive = status.capture !== undefined;
  const isFollowing = isLive && chosen.isFollowing;
  const trail = isFollowing ? trailOf(status, axis, chosen.trailNs) : undefined;
  const window = useMemo(() => trail, [trail?.begin, trail?.end]);
  const shown = useRef(window);
  shown.current = window;

  const change: Change = useCallback(
    (next) =>
      choose((old) => {
        const view = old.isFollowing ? { ...old, window: shown.current } : old;
        const part = typeof next === 'function' ? next(view) : next;
        if (part.isFollowing) {
          const trailNs = view.window && view.window.end - view.window.begin;
          return { ...part, trailNs, window: undefined, cursor: undefined, selection: undefined };
        }
        if (!old.isFollowing) return part;
        if (part.isFollowing === false || (part.window ?? part.cursor ?? part.selection)) {
          return { window: view.window, ...part, isFollowing: false };
        }
        return 'window' in part ? { ...part, trailNs: Infinity } : part;
      }),
    [choose],
  );
  return {
    isFollowing,
    view: isFollowing ? { ...chosen, window } : chosen,
    change: isLive ? change : choose,
  };
}
