// What the boxes of a row come to in each column of pixels.

import type { Box, Boxes } from './boxes.js';
import type { Scale } from './scale.js';

/** Calls `visit` for each column that each box reaches into, with the share of the box that lies there. */
export function spread(
  boxes: Boxes,
  scale: Scale,
  visit: (column: number, share: number, box: Box) => void,
): void {
  const lastColumn = Math.ceil(scale.width) - 1;
  boxes.scan((box) => {
    const left = scale.x(box.begin);
    const right = scale.x(box.end);
    const last = Math.min(lastColumn, Math.max(Math.floor(left), Math.ceil(right) - 1));
    for (let column = Math.max(0, Math.floor(left)); column <= last; column++) {
      const inside = Math.min(right, column + 1) - Math.max(left, column);
      visit(column, right > left ? inside / (right - left) : 1, box);
    }
  });
}

/** The sum of `amountOf` each box of these rows, column by column. */
export function perColumn(
  rows: readonly Boxes[],
  scale: Scale,
  amountOf: (box: Box) => number,
): Float32Array {
  const columns = new Float32Array(Math.ceil(scale.width));
  for (const boxes of rows) {
    spread(boxes, scale, (column, share, box) => {
      columns[column] = (columns[column] as number) + amountOf(box) * share;
    });
  }
  return columns;
}

export function busyOf({ rest }: Box): number {
  return rest[2];
}
