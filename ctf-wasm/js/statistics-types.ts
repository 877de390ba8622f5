// What the rules make of a trace's events, in figures.

import type { Time, WorkOptions } from './api.js';

export interface StatisticsOptions extends WorkOptions {
  readonly begin?: Time | undefined;
  /** It is included. */
  readonly end?: Time | undefined;
  /** The text of a file of rules, which apply beside the built-in ones. */
  readonly rules?: string | undefined;
}

export interface Statistics {
  /** The length of the range, as far as there are events. */
  readonly durationNs: number;
  /** Those that ran, the busiest first. */
  readonly threads: readonly ThreadFigures[];
  /** By name. */
  readonly spans: readonly SpanFigures[];
}

/** One span, or one turn of a thread on a CPU. */
export interface Instance {
  readonly beginNs: bigint;
  readonly durationNs: number;
  /** The number of its first event, for `Trace.at`. */
  readonly event: number;
}

export interface ThreadFigures {
  /** With its id, as in `sensor (0x20000400)`. */
  readonly name: string;
  readonly isIdle: boolean;
  /** Its time on a CPU, with any interrupts that it suffered. */
  readonly runningNs: number;
  readonly turns: number;
  readonly longest: Instance;
}

export interface SpanFigures {
  readonly name: string;
  /** The number of those that lack their first or their last event. */
  readonly open: number;
  readonly firstOpen: Instance | undefined;
  /** Of those that lie whole in the range, if there are any. */
  readonly durations: Durations | undefined;
  /** The same for each label, with the most time first. Empty if the spans have no labels. */
  readonly labels: readonly SpanFigures[];
}

/** `median` and `p99` are real spans, within 1% of the exact figure. */
export interface Durations {
  readonly count: number;
  readonly totalNs: number;
  readonly min: Instance;
  readonly median: Instance;
  readonly p99: Instance;
  readonly max: Instance;
  /** Of 32 steps on a logarithmic scale from `min` to `max`, those that are not empty. */
  readonly histogram: readonly {
    readonly step: number;
    readonly count: number;
    readonly example: Instance;
  }[];
}
