// Painting states and spans. Where they are too short to tell apart, it paints how busy the lane is.

import { withHex } from '../format.js';
import { type Box, type Boxes, type Drawing, spanOf } from './boxes.js';
import type { Surface } from './canvas.js';
import type { Colours } from './colours.js';
import { ROW_HEIGHT } from './layout.js';
import { busyOf, perColumn, spread } from './pixel-columns.js';

const FULL = ROW_HEIGHT - 3;
const NARROW = 3;
const NARROWEST_LABELLED = 26;
/** An open end fades out over this many pixels. */
const FADE = 48;
/** A column is crowded with more than this many narrow things within as many pixels of it. */
const CROWD = 2;

export interface SpanLook {
  readonly colours: Colours;
  /** Whether an end that is missing was due. */
  readonly canLackEnd: boolean;
  /** Whether the labels are a field's values, of which even the shortest matters. */
  readonly areValues: boolean;
}

type Tone = NonNullable<ReturnType<typeof spanOf>['tone']>;

/** The top and the height of a box, from the top of its row. */
function extentOf(tone: Tone): [number, number] {
  return tone === 'waiting' ? [FULL - 3, 3] : tone === 'ready' ? [3, 9] : [0, FULL];
}

/** The pen's origin is at the top of the row's boxes. */
export function paintSpans(surface: Surface, boxes: Boxes, drawing: Drawing, look: SpanLook): void {
  const { scale, palette } = surface;
  const narrow: Box[] = [];
  let last: { label: string; colour: string } | undefined;
  for (const box of boxes) {
    const [left, right] = [scale.nearX(box.begin), scale.nearX(box.end)];
    if (right < 0 || left > scale.width) continue;
    if (right - left < NARROW || box.count > 1) {
      narrow.push(box);
      continue;
    }
    const { label, tone = 'plain' } = spanOf(box, drawing);
    if (tone === 'plain' && label !== last?.label)
      last = { label, colour: look.colours.of(label, last?.colour) };
    paintWide(surface, box, drawing, tone === 'plain' ? (last?.colour ?? '') : palette[tone], look);
  }
  // These come last, so that no neighbour covers them.
  if (narrow.length > 0) paintNarrow(surface, narrow, boxes, drawing, look);
}

function paintWide(
  surface: Surface,
  box: Box,
  drawing: Drawing,
  colour: string,
  look: SpanLook,
): void {
  const { pen, palette, scale } = surface;
  const { label, tone = 'plain', lacksBegin, lacksEnd } = spanOf(box, drawing);
  const [left, right] = [scale.nearX(box.begin), scale.nearX(box.end)];
  const [width, [top, height]] = [right - left, extentOf(tone)];
  const isOpen = lacksBegin || (lacksEnd && look.canLackEnd);
  pen.fillStyle = colour;
  if (isOpen) paintOpen(surface, colour, [left, top, width, height], lacksBegin);
  else pen.fillRect(left, top, width > 4 ? width - 0.6 : width, height);
  if (tone === 'ready' || width < NARROWEST_LABELLED) return;
  const isBusy = tone === 'plain' || tone === 'running';
  const name = look.areValues ? label : withHex(label);
  pen.fillStyle = isOpen ? palette.text : isBusy ? palette.label : palette.quiet;
  const text = isOpen ? (lacksBegin ? `… ${name}` : `${name} …`) : name;
  paintLabel(surface, text, left, right, tone === 'waiting' ? 5 : 7);
}

function paintNarrow(
  { pen, palette, scale }: Surface,
  narrow: readonly Box[],
  all: Boxes,
  drawing: Drawing,
  { colours, areValues }: SpanLook,
): void {
  const counts = perColumn(narrow, scale, ({ count }) => count);
  const [ownBusy, allBusy] = [narrow, all].map((boxes) => perColumn(boxes, scale, busyOf));
  const chiefs: Box[] = [];
  const rank = (box: Box) => box.rest[1] & 7;
  for (const box of narrow) {
    spread(box, scale, (column) => {
      const known = chiefs[column];
      if (!known || rank(box) > rank(known)) chiefs[column] = box;
    });
  }
  const labels = new Set(narrow.filter((box) => busyOf(box) > 0).map(({ rest }) => rest[0]));
  chiefs.forEach((box, column) => {
    const { label, tone = 'plain' } = spanOf(box, drawing);
    const near = counts.subarray(Math.max(0, column - CROWD), column + CROWD + 1);
    const isCrowded = near.reduce((sum, count) => sum + count) > CROWD + 0.5;
    const isMixed = isCrowded && labels.size > 1 && !areValues;
    pen.fillStyle = tone !== 'plain' ? palette[tone] : isMixed ? palette.busy : colours.of(label);
    pen.clearRect(column, 0, 1, FULL);
    const busy = (isCrowded ? allBusy : ownBusy)?.[column] ?? 0;
    if (areValues || (tone !== 'plain' && tone !== 'running')) {
      const [top, height] = extentOf(tone);
      pen.fillRect(column, top, 1, height);
      return;
    }
    const height = Math.max(2, FULL * Math.min(1, busy / scale.pixel));
    pen.fillRect(column, FULL - height, 1, height);
    pen.globalAlpha = isCrowded ? 0.1 : 0.4;
    pen.fillRect(column, 0, 1, FULL - height);
    pen.globalAlpha = 1;
  });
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

/** As much of the text as fits in the part of a box that is in view. */
export function paintLabel(
  { pen, scale }: Surface,
  text: string,
  from: number,
  to: number,
  middle: number,
): void {
  const [left, right] = [Math.max(from, 0), Math.min(to, scale.width)];
  const room = right - left - 7;
  if (right - left < NARROWEST_LABELLED) return;
  const { width } = pen.measureText(text);
  const fitting = Math.floor((text.length * (room - 8)) / width);
  if (width <= room) pen.fillText(text, left + 4, middle);
  else if (fitting > 3) pen.fillText(`${text.slice(0, fitting)}…`, left + 4, middle, room);
}
