// Painting each kind of lane. What a lane holds comes from the rules, never from here.

import { formatValue } from '../format.js';
import { type Box, type Boxes, type Drawing, spanOf } from './boxes.js';
import type { Scale, Surface } from './canvas.js';
import { type LaneItem, ROW_HEIGHT } from './layout.js';

const NARROWEST_LABELLED = 26;
/** An open end fades out over this many pixels. */
const FADE = 48;

/** The pen's origin is at the top of the lane. `reached` is the time that the analysis has come to. */
export function paintLane(
  surface: Surface,
  { lane, height }: LaneItem,
  drawing: Drawing,
  reached: number,
): void {
  const [first] = drawing.rows;
  if (!first) return;
  const colour =
    lane.track === undefined ? surface.palette.ofLabel(lane.title) : surface.palette.quiet;
  if (lane.kind === 'ticks') paintTicks(surface, first, colour);
  else if (lane.kind === 'line') paintLine({ ...surface, height }, [...first], reached);
  else {
    for (const [row, boxes] of drawing.rows.entries()) {
      paintSpans(surface, boxes, drawing, row * ROW_HEIGHT + 1, lane.kind === 'spans');
    }
  }
}

/** The things in each column of pixels. */
function perColumn(boxes: Boxes, scale: Scale): Float64Array {
  const columns = new Float64Array(Math.ceil(scale.width));
  for (let index = 0; index < boxes.length; index++) {
    const { begin, end, count } = boxes.get(index);
    const left = scale.x(begin);
    const right = scale.x(end);
    const last = Math.min(columns.length - 1, Math.floor(right));
    for (let column = Math.max(0, Math.floor(left)); column <= last; column++) {
      const share =
        right > left ? (Math.min(right, column + 1) - Math.max(left, column)) / (right - left) : 1;
      columns[column] = (columns[column] as number) + count * share;
    }
  }
  return columns;
}

/** Bars that stand on `base`. Even a single event gets `least` pixels. */
export function paintBars(
  { pen }: Surface,
  columns: Float64Array,
  base: number,
  least: number,
  most: number,
): void {
  const highest = columns.reduce((a, b) => Math.max(a, b), 0);
  pen.beginPath();
  for (let column = 0; column < columns.length; column++) {
    const count = columns[column] as number;
    const height = least + (most - least) * Math.sqrt(count / highest);
    if (count > 0) pen.rect(column, base - height, 1, height);
  }
  pen.fill();
}

function paintTicks(surface: Surface, boxes: Boxes, colour: string): void {
  surface.pen.fillStyle = colour;
  paintBars(surface, perColumn(boxes, surface.scale), ROW_HEIGHT - 2, 4, ROW_HEIGHT - 4);
}

function paintLine(
  { pen, palette, scale, height }: Surface,
  all: readonly Box[],
  reached: number,
): void {
  const firstInView = all.findIndex(({ end }) => end >= scale.range.begin);
  const boxes = all
    .slice(firstInView < 0 ? -1 : Math.max(0, firstInView - 1))
    .filter(({ begin }) => begin <= scale.range.end);
  // Of what lies before the window, only the last value is seen.
  const valuesOf = ({ end, rest }: Box) =>
    end < scale.range.begin ? [rest[2], rest[2], rest[2]] : rest;
  const finite = boxes.flatMap(valuesOf).filter(Number.isFinite);
  if (finite.length === 0) return;
  const [lowest, highest] = [Math.min, Math.max].map((pick) =>
    finite.reduce((a, b) => pick(a, b)),
  ) as [number, number];
  const y = (value: number) => {
    const share = highest > lowest ? (value / 2 - lowest / 2) / (highest / 2 - lowest / 2) : 0.5;
    return height - 4.5 - (height - 9) * Math.max(-0.1, Math.min(share, 1.1));
  };
  pen.beginPath();
  for (const [index, box] of boxes.entries()) {
    const [low = NaN, high = NaN, last = NaN] = valuesOf(box);
    const [left, right] = [scale.nearX(box.begin), scale.nearX(box.end)];
    // A point that is not a number is left out of a path.
    for (const value of [high, low]) pen.lineTo(left, y(value));
    if (right - left > 2) pen.rect(left, y(high), right - left, y(low) - y(high));
    pen.lineTo(right, y(last));
    pen.lineTo(scale.nearX(boxes[index + 1]?.begin ?? reached), y(last));
  }
  Object.assign(pen, { strokeStyle: palette.accent, lineJoin: 'bevel' });
  pen.stroke();
  for (const [value, middle] of [
    [highest, 8],
    [lowest, height - 8],
  ] as const) {
    const text = formatValue(value);
    pen.fillStyle = palette.veil;
    pen.fillRect(0, middle - 7, pen.measureText(text).width + 8, 13);
    pen.fillStyle = palette.quiet;
    pen.fillText(text, 4, middle);
  }
}

function paintSpans(
  surface: Surface,
  boxes: Boxes,
  drawing: Drawing,
  top: number,
  canLackEnd: boolean,
): void {
  const { pen, palette, scale } = surface;
  const [colours, full] = [drawing.labels.map(palette.ofLabel), ROW_HEIGHT - 3];
  // Those that wait are painted first, so that a short run is not covered by its neighbours.
  for (const isBusyRound of [false, true]) {
    for (const box of boxes) {
      const { label, tone = 'plain', lacksBegin, lacksEnd, busy } = spanOf(box, drawing);
      const [left, right] = [scale.nearX(box.begin), scale.nearX(box.end)];
      if (
        (tone === 'plain' || tone === 'running') !== isBusyRound ||
        right < 0 ||
        left > scale.width
      )
        continue;
      const [width, height] = [right - left, tone === 'waiting' ? 3 : tone === 'ready' ? 9 : full];
      const colour = tone === 'plain' ? (colours[box.rest[0]] as string) : palette[tone];
      const y = tone === 'waiting' ? top + full - height : top + (full - height) / 2;
      pen.fillStyle = colour;
      if (width < 1.5 || box.count > 1) {
        const share = busy / Math.max(scale.pixel, box.end - box.begin);
        pen.globalAlpha = isBusyRound ? 0.65 + 0.35 * Math.min(share, 1) : 1;
        pen.fillRect(
          Math.floor(left),
          y,
          Math.max(1, Math.floor(right) - Math.floor(left) + 1),
          height,
        );
        pen.globalAlpha = 1;
        continue;
      }
      const isOpen = lacksBegin || (lacksEnd && canLackEnd);
      if (isOpen) paintOpen(surface, colour, [left, y, width, height], lacksBegin);
      else pen.fillRect(left, y, width > 4 ? width - 0.6 : width, height);
      if (tone === 'ready') continue;
      pen.fillStyle = isOpen ? palette.text : isBusyRound ? palette.label : palette.quiet;
      const text = isOpen ? (lacksBegin ? `… ${label}` : `${label} …`) : label;
      paintLabel(
        pen,
        text,
        Math.max(left, 0),
        Math.min(right, scale.width),
        top + (tone === 'waiting' ? 6 : 8),
      );
    }
  }
}

/** Pale, with a dashed outline, and solid only at the end that is known. */
function paintOpen(
  { pen }: Surface,
  colour: string,
  [left, top, width, height]: readonly [number, number, number, number],
  lacksBegin: boolean,
): void {
  pen.save();
  Object.assign(pen, { globalAlpha: 0.18, strokeStyle: colour });
  pen.fillRect(left, top, width, height);
  for (let reach = FADE; reach > 0; reach -= FADE / 8) {
    const length = Math.min(reach, width);
    pen.fillRect(lacksBegin ? left + width - length : left, top, length, height);
  }
  pen.globalAlpha = 1;
  pen.setLineDash([3, 3]);
  pen.strokeRect(left, top + 0.5, width, height - 1);
  pen.restore();
}

function paintLabel(
  pen: Surface['pen'],
  text: string,
  left: number,
  right: number,
  middle: number,
): void {
  const room = right - left - 7;
  if (right - left < NARROWEST_LABELLED) return;
  const { width } = pen.measureText(text);
  const fitting = Math.floor((text.length * (room - 8)) / width);
  if (width <= room) pen.fillText(text, left + 4, middle);
  else if (fitting > 3) pen.fillText(`${text.slice(0, fitting)}…`, left + 4, middle, room);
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
