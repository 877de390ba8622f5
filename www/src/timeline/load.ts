// The load of the CPUs, stacked by thread.

import type { Colours } from '../state/colours.js';
import type { LaneItem } from './layout.js';
import { idOf } from './layout.js';
import { busyOf, perColumn } from './pixel-columns.js';
import { Scale } from './scale.js';
import type { Drawings } from './use-drawings.js';

/** The pixels that are averaged. */
const STEP = 4;

export interface Load {
  readonly step: number;
  /** From the bottom up. The last, which has no colour, is all other threads. */
  readonly layers: readonly {
    readonly name: string;
    readonly colour: string | undefined;
    /** Of all CPUs, for each step. */
    readonly shares: Float32Array;
  }[];
}

export function loadOf(
  { sources = [] }: LaneItem,
  drawings: Drawings,
  scale: Scale,
  colours: Colours,
): Load {
  const coarse = new Scale(scale.range, scale.width / STEP);
  const cpus = sources.filter(({ lane }) => lane.role === 'cpu');
  const sharesOf = (its: typeof sources) => {
    const rows = its.flatMap((source) => drawings.lanes.get(idOf(source))?.rows ?? []);
    return perColumn(rows, coarse, busyOf).map((busy) => busy / coarse.pixel / cpus.length);
  };
  const threads = sources
    .filter(({ lane }) => lane.role === 'thread')
    .map((its) => ({
      name: its.lane.title,
      colour: colours.of(its.lane.title),
      shares: sharesOf([its]),
    }));
  const shares = sharesOf(cpus).map((all, place) =>
    Math.max(
      0,
      threads.reduce((left, its) => left - (its.shares[place] as number), all),
    ),
  );
  return { step: STEP, layers: [...threads, { name: 'others', colour: undefined, shares }] };
}
