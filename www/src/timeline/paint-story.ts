// Draws an explanation across the lanes: what the time hinged on, who woke whom, and the longest chain.

import type { Chain } from 'ctf-wasm';
import type { LaneRole, Story } from 'ctf-wasm/unstable';
import { chainSteps } from '../causes/chain.js';
import type { Surface } from './canvas.js';
import { ROW_HEIGHT } from './layout.js';

/** Arrows of wakings are at least this many pixels apart. */
const WAKING_ROOM = 6;
const CHAIN_ROOM = 14;

/** A party's lane, if that is shown, with the middle of its first row. */
export type Placer = (party: string) => { readonly y: number; readonly role: LaneRole } | undefined;

/** `begin` is the time at which the story's stretch begins. */
export function paintStory(surface: Surface, story: Story, begin: number, placeOf: Placer): void {
  const { pen, palette, scale } = surface;
  const yOf = (party: string) => placeOf(party)?.y;
  const xOf = (offset: number) => scale.nearX(begin + offset);
  pen.save();
  Object.assign(pen, { strokeStyle: palette.cause, lineWidth: 1.5 });
  pen.beginPath();
  for (const { name, offsetNs, durationNs } of story.path) {
    const [y, left, right] = [yOf(name), xOf(offsetNs), xOf(offsetNs + durationNs)];
    if (y !== undefined && right - left >= 3)
      pen.rect(left, y - ROW_HEIGHT / 2, right - left, ROW_HEIGHT - 1);
  }
  pen.stroke();
  Object.assign(pen, { strokeStyle: palette.quiet, fillStyle: palette.quiet, lineWidth: 1 });
  let last = -Infinity;
  for (const { thread, by, offsetNs } of story.wakings) {
    const [x, from, to] = [xOf(offsetNs), yOf(by), yOf(thread)];
    if (from === undefined || to === undefined || from === to || x - last < WAKING_ROOM) continue;
    paintArrow(surface, x, from, to);
    last = x;
  }
  const [chain] = story.explanation.chains;
  if (chain) paintChain(surface, chain, xOf(momentOf(story, chain)), placeOf);
  pen.restore();
}

/** The middle of the longest piece in which the time hinges on the end of the chain. */
function momentOf({ path, explanation }: Story, { links, beginNs, durationNs }: Chain): number {
  const { thread, by } = links.at(-1) ?? {};
  const first = Number(beginNs - explanation.beginNs);
  const own = path.filter(
    ({ name, offsetNs, durationNs }) =>
      (name === by || name === thread) && offsetNs + durationNs > first,
  );
  const [longest] = own.sort((a, b) => b.durationNs - a.durationNs);
  return longest ? longest.offsetNs + longest.durationNs / 2 : first + durationNs / 2;
}

function paintChain(surface: Surface, chain: Chain, start: number, placeOf: Placer): void {
  const { pen, palette } = surface;
  const steps = chainSteps(chain, (party) => placeOf(party)?.role === 'holder').flatMap(
    ({ from, to, words }) => {
      const [top, bottom] = [placeOf(from)?.y, placeOf(to)?.y];
      return top === undefined || bottom === undefined || top === bottom
        ? []
        : { top, bottom, words };
    },
  );
  const xOf = (place: number) => start + CHAIN_ROOM * place;
  Object.assign(pen, { strokeStyle: palette.cause, fillStyle: palette.cause, lineWidth: 2 });
  for (const [place, { top, bottom }] of steps.entries())
    paintArrow(surface, xOf(place), top, bottom);
  for (const { top, words } of steps) {
    // Under the lane that the arrow starts from, and clear of all the arrows.
    const [x, y] = [xOf(steps.length), top + ROW_HEIGHT - 1];
    pen.fillStyle = palette.cause;
    pen.beginPath();
    pen.roundRect(x - 5, y - 7, pen.measureText(words).width + 10, 14, 7);
    pen.fill();
    pen.fillStyle = palette.page;
    pen.fillText(words, x, y + 0.5);
  }
}

function paintArrow({ pen }: Surface, x: number, from: number, to: number): void {
  const [direction, size] = [Math.sign(to - from), 2 + 1.5 * pen.lineWidth];
  const tip = to - direction * 5;
  pen.beginPath();
  pen.moveTo(x, from);
  pen.lineTo(x, tip - direction * size);
  pen.stroke();
  pen.beginPath();
  pen.arc(x, from, size / 2, 0, 2 * Math.PI);
  pen.moveTo(x, tip);
  for (const side of [-1, 1]) pen.lineTo(x + side * size, tip - direction * 1.6 * size);
  pen.fill();
}
