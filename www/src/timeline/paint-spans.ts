// Painting states and spans. Where they are too short to tell apart, it paints how busy the lane is.

import { withHex } from '../format.js';
import type { Colours } from '../state/colours.js';
import { type Box, type Boxes, type Drawing, spanOf, TONES } from './boxes.js';
import type { Surface } from './canvas.js';
import { ROW_HEIGHT } from './layout.js';
import { busyOf, spread } from './pixel-columns.js';
import type { Scale } from './scale.js';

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

/** The top and the height of a box, from the top of its row. */
const EXTENTS = {
  idle: [0, FULL],
  waiting: [FULL - 3, 3],
  ready: [3, 9],
  running: [0, FULL],
  plain: [0, FULL],
} as const;

function isNarrow({ begin, end, count }: Box, { pixel }: Scale): boolean {
  return count > 1 || end - begin < NARROW * pixel;
}

/** The pen's origin is at the top of the row's boxes. */
export function paintSpans(surface: Surface, boxes: Boxes, drawing: Drawing, look: SpanLook): void {
  const { scale, palette } = surface;
  let last: { label: string; colour: string } | undefined;
  let hasNarrow = false;
  boxes.scan((box) => {
    hasNarrow ||= isNarrow(box, scale);
    if (isNarrow(box, scale) || box.end < scale.range.begin || box.begin > scale.range.end) return;
    const { label, tone = 'plain' } = spanOf(box, drawing);
    if (tone === 'plain' && label !== last?.label)
      last = { label, colour: look.colours.of(label, last?.colour) };
    paintWide(surface, box, drawing, tone === 'plain' ? (last?.colour ?? '') : palette[tone], look);
  });
  // These come last, so that no neighbour covers them.
  if (hasNarrow) paintNarrow(surface, boxes, drawing, look);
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
  const [width, [top, height]] = [right - left, EXTENTS[tone]];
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

/** What the narrow boxes come to in each column. Its tone and its label are of the busiest kind there. */
function columnsOf(boxes: Boxes, scale: Scale) {
  const zeros = () => new Float32Array(Math.ceil(scale.width));
  const [counts, ownBusy, allBusy] = [zeros(), zeros(), zeros()];
  const [tones, labels, busyLabels] = [zeros().fill(-1), zeros(), new Set<number>()];
  spread(boxes, scale, (column, share, box) => {
    allBusy[column] = (allBusy[column] as number) + share * busyOf(box);
    if (!isNarrow(box, scale)) return;
    counts[column] = (counts[column] as number) + share * box.count;
    ownBusy[column] = (ownBusy[column] as number) + share * busyOf(box);
    if (busyOf(box) > 0 && busyLabels.size < 2) busyLabels.add(box.rest[0]);
    if ((box.rest[1] & 7) <= (tones[column] as number)) return;
    tones[column] = box.rest[1] & 7;
    labels[column] = box.rest[0];
  });
  return { counts, ownBusy, allBusy, tones, labels, isVaried: busyLabels.size > 1 };
}

function paintNarrow(
  { pen, palette, scale }: Surface,
  boxes: Boxes,
  drawing: Drawing,
  { colours, areValues }: SpanLook,
): void {
  const { counts, ownBusy, allBusy, tones, labels, isVaried } = columnsOf(boxes, scale);
  let current = '';
  for (let column = 0; column < tones.length; column++) {
    const tone = TONES[tones[column] as number];
    if (!tone) continue;
    let near = 0;
    for (let other = column - CROWD; other <= column + CROWD; other++) near += counts[other] ?? 0;
    const isCrowded = near > CROWD + 0.5;
    const label = drawing.labels[labels[column] as number] ?? '';
    const isMixed = isCrowded && isVaried && !areValues;
    const colour = tone !== 'plain' ? palette[tone] : isMixed ? palette.busy : colours.of(label);
    if (colour !== current) pen.fillStyle = colour;
    current = colour;
    pen.clearRect(column, 0, 1, FULL);
    if (areValues || (tone !== 'plain' && tone !== 'running')) {
      pen.fillRect(column, EXTENTS[tone][0], 1, EXTENTS[tone][1]);
      continue;
    }
    const busy = (isCrowded ? allBusy : ownBusy)[column] as number;
    const height = Math.max(2, FULL * Math.min(1, busy / scale.pixel));
    pen.fillRect(column, FULL - height, 1, height);
    pen.globalAlpha = isCrowded ? 0.1 : 0.4;
    pen.fillRect(column, 0, 1, FULL - height);
    pen.globalAlpha = 1;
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
