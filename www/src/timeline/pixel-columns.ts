// What the boxes of a row come to in each column of pixels.

import type { Box } from './boxes.js';
import type { Scale } from './scale.js';

/** Calls `visit` for each column that a box reaches into, with the share of the box that lies there. */
export function spread(
  { begin, end }: Box,
  scale: Scale,
  visit: (column: number, share: number) => void,
): void {
  const [left, right] = [scale.x(begin), scale.x(end)];
  const last = Math.min(
    Math.ceil(scale.width) - 1,
    Math.max(Math.floor(left), Math.ceil(right) - 1),
  );
  for (let column = Math.max(0, Math.floor(left)); column <= last; column++) {
    const inside = Math.min(right, column + 1) - Math.max(left, column);
    visit(column, right > left ? inside / (right - left) : 1);
  }
}

/** The sum of `amountOf` each box, column by column. */
export function perColumn(
  boxes: Iterable<Box>,
  scale: Scale,
  amountOf: (box: Box) => number,
): Float64Array {
  const columns = new Float64Array(Math.ceil(scale.width));
  for (const box of boxes) {
    const amount = amountOf(box);
    if (amount > 0)
      spread(box, scale, (column, share) => {
        columns[column] = (columns[column] as number) + amount * share;
      });
  }
  return columns;
}

export function busyOf({ rest }: Box): number {
  return rest[2];
}
