// The lanes of a timeline, as `src/full/analyser.rs` gives them.

import type { WorkOptions } from '../api/events.js';
import type { RulesMistake } from '../api/rules-error.js';
import type { Statistics } from '../api/statistics.js';
import type { Pending } from './pending-types.js';
import type { Surveys } from './survey-types.js';

export type LaneRole =
  'thread' | 'priority' | 'cpu' | 'handler' | 'holder' | 'depth' | 'failedSends' | 'heap' | 'other';

export interface Lane {
  readonly id: number;
  readonly group: string;
  readonly title: string;
  /** The same for the lanes of one thread, CPU or object. */
  readonly subject: number;
  /** A mark for each event; a number's values; one label at a time; or spans, which may overlap. */
  readonly kind: 'ticks' | 'line' | 'states' | 'spans';
  readonly role: LaneRole;
  /** What findings and explanations call its thread, object or interrupt. */
  readonly party: string | undefined;
  /** That of its thread for most of the time, and a number that is greater for one that runs first. */
  readonly priority: readonly [value: number, rank: number] | undefined;
  readonly rows: number;
  /** The events, values or spans in it. */
  readonly count: number;
  readonly busyNs: number;
  readonly isIdle: boolean;
  /** In a stream's lane, what its losses go by. */
  readonly track: number | undefined;
}

export interface Frame {
  readonly beginNs: bigint;
  readonly endNs: bigint;
  readonly pixels: number;
  /** Their ids. */
  readonly lanes: readonly number[];
}

/**
 * Things that fit in a pixel are taken together. Each box is six numbers: its begin and its end in
 * nanoseconds from the frame's begin, how many things it stands for, and then:
 *
 * - in a line: the lowest value, the highest and the last;
 * - in states and spans: the index of its label; its tone (idle, waiting, ready, running, plain),
 *   plus 8 if it lacks its begin and 16 if its end; and its busy time;
 * - in losses: events, packets and bytes. The third number is the track.
 */
export interface Picture {
  /** For each lane of the frame, the boxes of each row. A line starts with the value before. */
  readonly lanes: readonly (readonly Float64Array[])[];
  readonly labels: readonly string[];
  readonly losses: Float64Array;
  /** Whether `detail` would show more. */
  readonly isRough: boolean;
}

/** All answers cover the events that it has seen so far. */
export interface Analysis extends Pending, Surveys {
  readonly warnings: readonly RulesMistake[];
  /** The time of the last event that it has seen. */
  readonly reachedNs: bigint | undefined;
  /** Whether some lanes or labels are taken together, for being too many. */
  readonly isAbridged: boolean;
  lanes(): Lane[];
  /** From memory, in a time that follows the pixels and not the events. */
  picture(frame: Frame): Picture;
  /** Exact to the pixel, from reading the events again. */
  detail(frame: Frame, options?: WorkOptions): Promise<Picture>;
  /** As far as it has come. */
  statisticsSoFar(): Statistics;
  /** It first advances to the end of the range, or of the trace. */
  statistics(
    range?: { readonly beginNs: bigint; readonly endNs: bigint },
    options?: WorkOptions,
  ): Promise<Statistics>;
}
