// Painting each kind of lane. What a lane holds comes from the rules, never from here.

import type { Colours } from '../state/colours.js';
import type { Box, Drawing } from './boxes.js';
import type { Surface } from './canvas.js';
import { type LaneItem, ROW_HEIGHT } from './layout.js';
import { paintLine, paintPriority } from './paint-lines.js';
import { paintSpans } from './paint-spans.js';
import { perColumn } from './pixel-columns.js';

/** The pen's origin is at the top of the lane. `reached` is the time that the analysis has come to. */
export function paintLane(
  surface: Surface,
  { lane, height, rows }: LaneItem,
  drawing: Drawing,
  reached: number,
  colours: Colours,
): void {
  const [{ pen, palette, scale }, [first]] = [surface, drawing.rows];
  if (!first) return;
  if (lane.kind === 'ticks') {
    const colour = lane.role === 'failedSends' ? palette.loss : palette.ofEvent(lane.title);
    pen.fillStyle = lane.track === undefined ? colour : palette.quiet;
    paintBars(
      surface,
      perColumn([first], scale, ({ count }) => count),
      ROW_HEIGHT - 2,
      4,
      ROW_HEIGHT - 4,
    );
  } else if (lane.role === 'priority')
    paintPriority(surface, [...first], lane.priority?.[0], reached);
  else if (lane.kind === 'line') paintLine({ ...surface, height }, [...first], reached);
  else {
    const areValues = lane.kind === 'states' && lane.role === 'other';
    for (const [row, boxes] of drawing.rows.slice(0, rows).entries()) {
      pen.save();
      pen.translate(0, row * ROW_HEIGHT + 1);
      paintSpans(surface, boxes, drawing, {
        colours,
        areValues,
        canLackEnd: lane.kind === 'spans',
      });
      pen.restore();
    }
  }
}

/** Bars that stand on `base`. Even a single event gets `least` pixels. */
export function paintBars(
  { pen }: Surface,
  columns: Float32Array | Float64Array,
  base: number,
  least: number,
  most: number,
): void {
  let highest = 0;
  for (const count of columns) highest = Math.max(highest, count);
  pen.beginPath();
  for (let column = 0; column < columns.length; column++) {
    const count = columns[column] as number;
    const height = least + (most - least) * Math.sqrt(count / highest);
    if (count > 0) pen.rect(column, base - height, 1, height);
  }
  pen.fill();
}

/** A band over the time in which each loss may lie, with a line where it was noticed. */
export function paintLosses(
  { pen, palette, scale }: Surface,
  losses: readonly Box[],
  top: number,
  height: number,
  opacity: number,
): void {
  pen.fillStyle = palette.loss;
  for (const isLine of [false, true]) {
    pen.beginPath();
    for (const { begin, end } of losses) {
      const [left, right] = [isLine ? end : begin, end].map((time) =>
        Math.floor(scale.nearX(time)),
      ) as [number, number];
      pen.rect(left, top, right - left + 1, height);
    }
    pen.globalAlpha = opacity;
    pen.fill();
  }
  pen.globalAlpha = 1;
}

/** A mark that is wide enough to see, and the taller the more was lost. It hangs from `top`. */
export function paintLossMarks(
  { pen, palette, scale }: Surface,
  losses: readonly Box[],
  top: number,
  most: number,
): void {
  const sizeOf = ({ rest }: Box) => Math.sqrt(rest[0] + rest[1] + rest[2]);
  const largest = losses.reduce((size, box) => Math.max(size, sizeOf(box)), 1);
  pen.fillStyle = palette.loss;
  for (const box of losses) {
    const left = scale.nearX(box.begin);
    pen.fillRect(
      left - 1,
      top,
      scale.nearX(box.end) - left + 3,
      most * (0.25 + (0.75 * sizeOf(box)) / largest),
    );
  }
}
