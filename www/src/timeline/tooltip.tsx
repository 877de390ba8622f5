// What is under the pointer, in words.

import { counted, formatLosses, formatValue, withHex } from '../format.js';
import type { Axis } from '../state/axis.js';
import { type Box, type Drawing, lossOf, spanOf } from './boxes.js';
import type { LaneItem } from './layout.js';
import type { Load } from './load.js';

/** How far from a thing the pointer may be. */
export const REACH_PIXELS = 4;
const MOST_LOSSES = 3;
/** A gap of no known size, or a place where switches or interrupts do not pair. */
const UNCOUNTED = 'Events may be missing, and nothing counts them';

export interface Tip {
  readonly x: number;
  readonly y: number;
  readonly lines: readonly string[];
}

/** The times in which losses may lie can overlap, so there may be several at one place. */
export function lossLines(boxes: readonly Box[], axis: Axis): string[] {
  return [
    ...boxes
      .slice(0, MOST_LOSSES)
      .flatMap((box) => [
        formatLosses(lossOf(box)) || UNCOUNTED,
        `between ${axis.formatMoment(box.begin)} and ${axis.formatMoment(box.end)}`,
      ]),
    ...(boxes.length > MOST_LOSSES ? ['and more nearby'] : []),
  ];
}

export function boxLines({ lane }: LaneItem, box: Box, drawing: Drawing, axis: Axis): string[] {
  const { begin, end, count, rest } = box;
  const at = `at ${axis.formatMoment(begin)}`;
  const title = withHex(lane.title);
  const noun = lane.role === 'failedSends' ? 'failed send' : 'event';
  if (lane.kind === 'ticks') return [title, `${counted(count, noun)} ${at}`];
  if (lane.kind === 'line') {
    const [lowest, highest] = rest.map(formatValue);
    const values = lowest === highest ? lowest : `${lowest} to ${highest}`;
    const isUnknown = lane.role === 'depth' && Number.isNaN(rest[1]);
    const name =
      lane.role === 'priority' || lane.role === 'depth' ? `${lane.role} of ${title}` : title;
    return [
      `${name} = ${isUnknown ? 'unknown' : values}`,
      count > 1 ? `${counted(count, 'value')} ${at}` : at,
    ];
  }
  const { label: own, lacksBegin, lacksEnd, busy } = spanOf(box, drawing);
  const isValue = lane.kind === 'states' && lane.role === 'other';
  const label = isValue ? own : withHex(own);
  const length = axis.formatLength(end - begin);
  const busyLines = isValue ? [] : [`busy for ${axis.formatLength(busy, 3)} of that`];
  if (count > 1)
    return [label, `and ${counted(count - 1, 'other')} within ${length}, ${at}`, ...busyLines];
  if (lacksBegin) return [label, 'open: its start is missing', `ends at ${axis.formatMoment(end)}`];
  if (lacksEnd)
    return [label, lane.kind === 'spans' ? 'open: its end is missing' : `at least ${length}`, at];
  return [label, length, at];
}

export function loadLines({ step, layers }: Load, x: number): string[] {
  const shares = layers.map(({ name, shares }) => ({
    name,
    share: shares[Math.floor(x / step)] ?? 0,
  }));
  const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
  return [
    `load ${percent(shares.reduce((sum, { share }) => sum + share, 0))}`,
    ...shares
      .filter(({ share }) => share >= 0.0005)
      .map(({ name, share }) => `${withHex(name)} ${percent(share)}`),
  ];
}

export function Tooltip({ tip: { x, y, lines } }: { tip: Tip }) {
  const side =
    x > innerWidth * 0.7 ? { right: `${innerWidth - x + 12}px` } : { left: `${x + 12}px` };
  return (
    <div role="tooltip" style={{ ...side, top: `${y + 16}px` }}>
      {lines.map((line, index) => (
        <div key={index}>{line}</div>
      ))}
    </div>
  );
}
