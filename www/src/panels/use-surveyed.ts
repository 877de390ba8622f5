// The range that the scatter and the flame graph are of.

import { growthOf } from '../live/coverage.js';
import { mainAnalysis } from '../main-analysis.js';
import type { TimeRange } from '../protocol.js';
import { useViewer } from '../state/context.js';
import type { Answered } from '../state/use-answer.js';
import { useRenewed } from '../state/use-renewed.js';
import type { Range } from '../state/view.js';

/** Asks about the time between the markers, or else about all that the lanes have. */
export function useSurveyed<Value>(
  ask: (times: TimeRange, signal: AbortSignal) => Promise<Value | undefined>,
  subject = '',
): Answered<{ readonly range: Range; readonly found: Value | undefined }> {
  const { status, view, axis } = useViewer();
  const main = mainAnalysis(status.analyses);
  const { isGrowing } = growthOf(status, undefined);
  const selection =
    view.selection && view.selection.end > view.selection.begin ? view.selection : undefined;
  const range = selection ?? { begin: 0, end: axis.offsetOf(main?.reachedNs ?? axis.originNs) };
  const canAsk = main !== undefined && (main.isFinished || isGrowing);
  return useRenewed(
    canAsk
      ? async (signal) => ({ range, found: await ask(axis.timesOf(range), signal) })
      : undefined,
    [subject, selection?.begin, selection?.end, canAsk],
    [main?.serial, main?.reachedNs],
    isGrowing,
  );
}
