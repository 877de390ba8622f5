// What the pointer is on in a lane, and what a click there asks.

import type { Question } from '../causes/causes.js';
import { type Box, boxesNear, type Drawing, spanOf } from './boxes.js';
import { type LaneItem, ROW_HEIGHT } from './layout.js';

export interface Pointed {
  readonly box: Box;
  readonly row: number;
}

/** The middle one of a line's values, from which a spike stands out. */
function levelOf(boxes: readonly Box[]): number {
  const values = boxes.map(({ rest }) => rest[2]).filter(Number.isFinite);
  return values.sort((a, b) => a - b)[values.length >> 1] ?? 0;
}

/** Whether a box's highest value is further from the line's usual level than its lowest. */
export function spikesUp({ rest: [lowest, highest] }: Box, drawing: Drawing): boolean {
  const level = levelOf([...(drawing.rows[0] ?? [])]);
  return highest - level >= level - lowest;
}

/** `down` is in pixels from the lane's top. Among crowded values, a spike within `reach` is meant. */
export function pointedAt(
  { lane, rows }: LaneItem,
  drawing: Drawing,
  [time, down]: readonly [number, number],
  reach: number,
): Pointed | undefined {
  const row = lane.kind === 'line' ? 0 : Math.floor(down / ROW_HEIGHT);
  const boxes = row < rows ? [...(drawing.rows[row] ?? [])] : [];
  const near = boxesNear(boxes, time, reach);
  if (lane.kind !== 'line') return near[0] && { box: near[0], row };
  const level = levelOf(boxes);
  const height = ({ rest }: Box) => Math.max(rest[1] - level, level - rest[0]) || 0;
  const [spike, next] = near.toSorted((a, b) => height(b) - height(a));
  const standsOut = spike && next && height(spike) > 2 * height(next);
  const box = (standsOut ? spike : near[0]) ?? boxes.findLast(({ begin }) => begin <= time);
  return box && { box, row };
}

/** The time of a box's first event. */
export function startOf({ lane }: LaneItem, box: Box, drawing: Drawing): number {
  const hasSpans = lane.kind === 'spans' || lane.kind === 'states';
  return hasSpans && spanOf(box, drawing).lacksBegin ? box.end : box.begin;
}

/** There is none for values, idle time, or several spans that are drawn as one. */
export function questionOf(
  item: LaneItem,
  { box, row }: Pointed,
  drawing: Drawing,
): Question | undefined {
  const { lane, analysis } = item;
  const range = { begin: box.begin, end: box.end };
  if (!analysis.isMain || box.count > 1 || box.end <= box.begin) return undefined;
  if (lane.kind === 'spans') return { subject: { span: [lane.id, row] }, range };
  const { label, tone } = spanOf(box, drawing);
  const thread = { thread: lane.title, cpu: label, holder: label }[lane.role as string];
  return thread === undefined || tone === 'idle' ? undefined : { subject: { thread }, range };
}
