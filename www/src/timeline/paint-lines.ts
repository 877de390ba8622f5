// Painting values over time: plots, priorities and the load of the CPUs.

import { formatValue } from '../format.js';
import type { Box } from './boxes.js';
import type { Surface } from './canvas.js';
import { ROW_HEIGHT } from './layout.js';
import type { Load } from './load.js';
import { paintLabel } from './paint-spans.js';

/** `reached` is the time that the last value is known to hold until. */
export function paintLine(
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
  let isBroken = true;
  const lineTo = (x: number, value: number) => {
    if (!Number.isNaN(value)) pen[isBroken ? 'moveTo' : 'lineTo'](x, y(value));
    isBroken = Number.isNaN(value);
  };
  pen.beginPath();
  for (const [index, box] of boxes.entries()) {
    const [low = NaN, high = NaN, last = NaN] = valuesOf(box);
    const [left, right] = [scale.nearX(box.begin), scale.nearX(box.end)];
    for (const value of [high, low]) lineTo(left, value);
    if (right - left > 2) pen.rect(left, y(high), right - left, y(low) - y(high));
    lineTo(right, last);
    lineTo(scale.nearX(boxes[index + 1]?.begin ?? reached), last);
  }
  Object.assign(pen, { strokeStyle: palette.accent, lineJoin: 'bevel' });
  pen.stroke();
  const bounds = highest > lowest ? [highest, lowest] : [highest];
  for (const [place, value] of bounds.entries()) {
    paintScale({ pen, palette }, formatValue(value), place ? height - 8 : 8);
  }
}

function paintScale(
  { pen, palette }: Pick<Surface, 'pen' | 'palette'>,
  text: string,
  middle: number,
): void {
  pen.fillStyle = palette.veil;
  pen.fillRect(0, middle - 7, pen.measureText(text).width + 8, 13);
  pen.fillStyle = palette.quiet;
  pen.fillText(text, 4, middle);
}

/** A bar wherever the priority is not the `usual` one. */
export function paintPriority(
  surface: Surface,
  boxes: readonly Box[],
  usual: number | undefined,
  reached: number,
): void {
  const { pen, palette, scale } = surface;
  const bar = (begin: number, end: number, value: number) => {
    if (value === usual) return;
    const [left, right] = [scale.nearX(begin), scale.nearX(end)];
    pen.fillStyle = palette.raised;
    pen.fillRect(left, 2, Math.max(1, right - left), ROW_HEIGHT - 5);
    pen.fillStyle = palette.label;
    paintLabel(surface, `at ${value}`, left, right, 8);
  };
  for (const [index, { begin, end, count, rest }] of boxes.entries()) {
    if (count > 1) bar(begin, end, rest[0] === usual ? rest[1] : rest[0]);
    bar(end, boxes[index + 1]?.begin ?? reached, rest[2]);
  }
}

export function paintLoad(surface: Surface, { step, layers }: Load): void {
  const { pen, palette, height } = surface;
  const full = height - 3;
  const stacked = new Float64Array(layers[0]?.shares.length ?? 0);
  for (const { colour, shares } of layers) {
    pen.fillStyle = colour ?? palette.busy;
    pen.beginPath();
    for (const [place, share] of shares.entries()) {
      const top = Math.min(1, (stacked[place] as number) + share);
      pen.rect(
        place * step,
        height - 1 - full * top,
        step,
        full * (top - (stacked[place] as number)),
      );
      stacked[place] = top;
    }
    pen.fill();
  }
  paintScale(surface, '100%', 8);
}
