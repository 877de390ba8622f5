// Round times for the ruler and the grid.

import { formatSeconds } from 'ctf-wasm/unstable';
import type { Axis } from '../state/axis.js';
import type { Scale } from './scale.js';

const GIGA = 1_000_000_000n;
const CHARACTER_PIXELS = 6.5;
const GAP_PIXELS = 44;

export interface Tick {
  readonly time: number;
  readonly text: string;
}

/** The least of 1, 2, 5, 10, 20 and so on that is at least `least`. */
function roundStep(least: number): bigint {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return BigInt([1, 2, 5].find((digit) => digit * power >= least) ?? 10) * BigInt(power);
}

/** Seconds with as many decimals as steps of this many nanoseconds need, in threes. */
function secondsText(nanoseconds: bigint, step: bigint): string {
  const decimals = Math.max(0, 10 - String(step).length);
  const [whole, fraction = ''] = formatSeconds(nanoseconds).split('.');
  return `${whole}${decimals ? '.' : ''}${fraction.slice(0, decimals).replace(/...(?=.)/g, '$& ')} s`;
}

export function ticksOf(axis: Axis, { range, pixel }: Scale): Tick[] {
  const clock = axis.mode === 'cycles' ? axis.clock : undefined;
  const zeroNs = clock?.offsetNs ?? (axis.mode === 'absolute' ? 0n : axis.originNs);
  const perSecond = clock?.frequency ?? GIGA;
  const [first = 0n, last = 0n] = [range.begin, range.end].map(
    (time) => ((axis.timeOf(time) - zeroNs) * perSecond) / GIGA,
  );
  const textOf = (count: bigint, step: bigint) =>
    clock ? String(count) : secondsText(count, step);
  const stepFor = (pixels: number) => roundStep((pixels * pixel * Number(perSecond)) / 1e9);
  const step = stepFor(textOf(last, stepFor(GAP_PIXELS)).length * CHARACTER_PIXELS + GAP_PIXELS);
  const ticks = [];
  for (let count = (first / step) * step; count <= last; count += step) {
    ticks.push({
      time: axis.offsetOf(zeroNs + (count * GIGA) / perSecond),
      text: textOf(count, step),
    });
  }
  return ticks;
}
