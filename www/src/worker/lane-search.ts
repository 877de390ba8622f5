// Finds single things in a lane, by zooming in on the boxes that stand for several.

import type { Analysis } from 'ctf-wasm/unstable';
import type { TimeRange } from '../protocol.js';
import { type Box, Boxes } from '../timeline/boxes.js';

const PIXELS = 256;

type Search = TimeRange & { readonly lane: number };

/** Their times count from the range's begin. The events are read only if zooming in would not help. */
async function rowsOf(analysis: Analysis, search: Search, signal: AbortSignal): Promise<Box[][]> {
  const { lane, beginNs, endNs } = search;
  const frame = { beginNs, endNs, pixels: PIXELS, lanes: [lane] };
  const boxesOf = ({ lanes }: ReturnType<Analysis['picture']>) =>
    (lanes[0] ?? []).map((row) => [...new Boxes(row, 0)]);
  const picture = analysis.picture(frame);
  const rows = boxesOf(picture);
  const isWide = ({ begin, end, count }: Box) =>
    count > 1 && end - begin > Number(endNs - beginNs) / 2;
  if (!picture.isRough || analysis.isOutdated || !rows.flat().some(isWide)) return rows;
  return boxesOf(await analysis.detail(frame, { signal }));
}

/** The part of the range that a box takes, unless that is no less than all. */
function narrowed(search: Search, { begin, end }: Box): Search | undefined {
  const length = Number(search.endNs - search.beginNs);
  const [first, last] = [Math.max(begin, 0), Math.min(end, length)];
  if (last - first >= length) return undefined;
  const timeOf = (offset: number) => search.beginNs + BigInt(offset);
  return { lane: search.lane, beginNs: timeOf(first), endNs: timeOf(last) };
}

async function startIn(
  analysis: Analysis,
  search: Search,
  isLast: boolean,
  signal: AbortSignal,
): Promise<bigint | undefined> {
  const length = Number(search.endNs - search.beginNs);
  const starts: bigint[] = [];
  for (const row of await rowsOf(analysis, search, signal)) {
    for (const box of isLast ? row.reverse() : row) {
      if (box.end < 0 || box.begin > length) continue;
      const inner = box.count > 1 && (isLast || box.begin < 0) && narrowed(search, box);
      const own = box.begin >= 0 ? search.beginNs + BigInt(box.begin) : undefined;
      const start = inner ? await startIn(analysis, inner, isLast, signal) : own;
      if (start === undefined) continue;
      starts.push(start);
      break;
    }
  }
  return starts.sort((a, b) => Number(a - b)).at(isLast ? -1 : 0);
}

export function firstInLane(
  analysis: Analysis,
  { lane, beginNs, endNs }: Search,
  signal: AbortSignal,
): Promise<bigint | undefined> {
  return endNs < beginNs
    ? startIn(analysis, { lane, beginNs: endNs, endNs: beginNs }, true, signal)
    : startIn(analysis, { lane, beginNs, endNs }, false, signal);
}

export async function extremeTime(
  analysis: Analysis,
  { isHighest, ...search }: Search & { readonly isHighest: boolean },
  signal: AbortSignal,
): Promise<bigint> {
  const height = ({ rest: [lowest, highest] }: Box) => (isHighest ? highest : -lowest);
  const [boxes = []] = await rowsOf(analysis, search, signal);
  const [best] = boxes
    .filter((box) => box.end >= 0 && !Number.isNaN(height(box)))
    .sort((a, b) => height(b) - height(a) || 0);
  const inner = best && best.count > 1 && narrowed(search, best);
  if (inner) return extremeTime(analysis, { ...inner, isHighest }, signal);
  return search.beginNs + BigInt(Math.max(0, best?.begin ?? 0));
}
