// The two markers that measure time.

import { between, type Selection } from './view.js';

/** One marker goes to `time`, and the other stays where it was put, whichever is the earlier. */
export function withMarker(old: Selection | undefined, index: number, time: number): Selection {
  const markers = (old?.markers ?? [old?.begin, old?.end]).with(index, time);
  return { ...between(markers[0] ?? time, markers[1] ?? time), markers };
}

/** The marker that stays when the other is dragged from within `reach` of `time`, if any is there. */
export function markerOpposite(
  selection: Selection | undefined,
  time: number,
  reach: number,
): number | undefined {
  if (!selection) return undefined;
  const [toBegin, toEnd] = [Math.abs(selection.begin - time), Math.abs(selection.end - time)];
  if (Math.min(toBegin, toEnd) > reach) return undefined;
  return toEnd <= toBegin ? selection.begin : selection.end;
}
