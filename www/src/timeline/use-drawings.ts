// Asking the worker what the lanes in view look like.

import type { Picture } from 'ctf-wasm/unstable';
import { useLayoutEffect } from 'preact/hooks';
import { useViewer } from '../state/context.js';
import { type Answered, useAnswer } from '../state/use-answer.js';
import { useThrottled } from '../state/use-throttled.js';
import type { Range } from '../state/view.js';
import { type Box, Boxes, buffersOf, type Drawing } from './boxes.js';
import type { Member } from './groups.js';
import { idOf } from './layout.js';

/** A rough picture is shown only if the exact one takes longer than this, or it would flicker. */
const ROUGH_DELAY_MS = 100;

export interface Drawings {
  /** By `idOf`. */
  readonly lanes: ReadonlyMap<string, Drawing>;
  readonly losses: readonly Box[];
  /** What they were drawn for. */
  readonly range: Range;
  readonly buffers: readonly ArrayBuffer[];
}

function free(buffers: readonly ArrayBuffer[]): void {
  for (const buffer of buffers) buffer.transfer(0);
}

export function useDrawings(
  shown: readonly Member[],
  range: Range,
  width: number,
  intervalMs = 0,
): Answered<Drawings> {
  const { client, axis, status } = useViewer();
  const { analyses = [] } = status;
  const findings = useThrottled(analyses, intervalMs);
  const drawn = shown.flatMap((member) => member.sources ?? member);
  const items = [...new Map(drawn.map((member) => [idOf(member), member])).values()];
  const offset = Math.floor(range.begin);
  const frame = { ...axis.timesOf({ begin: offset, end: Math.ceil(range.end) }), pixels: width };

  async function ask(
    signal: AbortSignal,
    showMeanwhile: (drawings: Drawings) => void,
  ): Promise<Drawings> {
    const shares = analyses.map(({ serial }) =>
      items.filter((item) => item.analysis.serial === serial),
    );
    const lanes = analyses.map(
      ({ serial }, index) => [serial, shares[index]?.map(({ lane }) => lane.id) ?? []] as const,
    );
    const drawingsOf = (pictures: readonly (Picture | undefined)[]): Drawings => {
      const entries = pictures.flatMap((picture, index) =>
        (shares[index] ?? []).map((item, place): [string, Drawing] => {
          const rows = picture?.lanes[place]?.map((row) => new Boxes(row, offset)) ?? [];
          return [idOf(item), { rows, labels: picture?.labels ?? [] }];
        }),
      );
      const losses = pictures[analyses.findIndex(({ isMain }) => isMain)]?.losses;
      return {
        lanes: new Map(entries),
        losses: losses ? [...new Boxes(losses, offset)] : [],
        range,
        buffers: buffersOf(pictures),
      };
    };
    const quick = await client.ask('pictures', { ...frame, lanes, isExact: false }, signal);
    if (!quick.some((picture) => picture?.isRough)) return drawingsOf(quick);
    let unshown = buffersOf(quick);
    const timer = setTimeout(() => {
      unshown = [];
      showMeanwhile(drawingsOf(quick));
    }, ROUGH_DELAY_MS);
    const exact = client.ask('pictures', { ...frame, lanes, isExact: true }, signal);
    return drawingsOf(
      await exact.finally(() => {
        clearTimeout(timer);
        free(unshown);
      }),
    );
  }

  const answered = useAnswer(width > 0 ? ask : undefined, [
    findings.length && findings,
    items.map(idOf).join(),
    frame.beginNs,
    frame.endNs,
    width,
  ]);
  useLayoutEffect(() => () => free(answered.value?.buffers ?? []), [answered.value]);
  return answered;
}
