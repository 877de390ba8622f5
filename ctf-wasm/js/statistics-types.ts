// What the rules make of a trace's events, in figures.

import type { ProblemOptions, Time, WorkOptions } from './api.js';

export interface StatisticsOptions extends WorkOptions, ProblemOptions {
  readonly begin?: Time | undefined;
  /** It is included. */
  readonly end?: Time | undefined;
  /** The text of a file of rules, which apply beside the built-in ones. */
  readonly rules?: string | undefined;
  /** Names of events, or filters. Each gets the figures of the time from one match to the next. */
  readonly periods?: readonly string[] | undefined;
  /** As in `max(irq) < 50us`. */
  readonly assertions?: readonly string[] | undefined;
  /** Lets an assertion pass although some instances cross a gap. */
  readonly allowUncertain?: boolean | undefined;
}

export interface Statistics {
  /** The start of the range, if there are events with a time. */
  readonly beginNs: bigint | undefined;
  /** The length of the range, as far as there are events. */
  readonly durationNs: number;
  readonly events: number;
  readonly lostEvents: number;
  readonly lostPackets: number;
  readonly skippedBytes: number;
  /** Those that occur, the most frequent first. */
  readonly classes: readonly ClassFigures[];
  /** Those that ran, the busiest first. */
  readonly threads: readonly ThreadFigures[];
  /** By name. */
  readonly spans: readonly SpanFigures[];
  /** Those that were asked for, or that an assertion names. */
  readonly periods: readonly SpanFigures[];
  /** In the order in which they were given. */
  readonly assertions: readonly Judgement[];
}

/** One span, or one turn of a thread on a CPU. */
export interface Instance {
  readonly beginNs: bigint;
  readonly durationNs: number;
  /** The number of its first event, for `Trace.at`. */
  readonly event: number;
}

export interface PlacedInstance extends Instance {
  readonly label: string;
  /** The title of its lane, such as its thread. */
  readonly lane: string;
}

export interface ClassFigures {
  /** After that of its board, if there are several. */
  readonly name: string;
  readonly count: number;
  /** Events in a second, unless no time passes. */
  readonly rateHz: number | undefined;
  readonly period: Period | undefined;
}

/** From each event to the next, except across a gap. */
export interface Period {
  readonly min: Instance;
  readonly meanNs: number;
  readonly max: Instance;
  /** The standard deviation. */
  readonly jitterNs: number;
}

export interface ThreadFigures {
  /** With its id, as in `sensor (0x20000400)`. */
  readonly name: string;
  readonly isIdle: boolean;
  /** Its time on a CPU, with any interrupts that it suffered. */
  readonly runningNs: number;
  /** Of one CPU, from 0 to 1. */
  readonly share: number;
  readonly turns: number;
  readonly longest: Instance;
  /** From being ready to running. */
  readonly latency: SpanFigures;
}

export interface SpanFigures {
  readonly name: string;
  /** The number of those that lack their first or their last event. */
  readonly open: number;
  readonly firstOpen: Instance | undefined;
  /** The number of those that cross a gap. They are in no other figure. */
  readonly uncertain: number;
  readonly longestUncertain: readonly PlacedInstance[];
  /** Of those that lie whole in the range, if there are any. */
  readonly durations: Durations | undefined;
  /** The same for each label, with the most time first. Empty if the spans have no labels. */
  readonly labels: readonly SpanFigures[];
}

/** `median` and `p99` are real spans, within 1% of the exact figure. */
export interface Durations {
  readonly count: number;
  readonly totalNs: number;
  readonly meanNs: number;
  /** The standard deviation. */
  readonly jitterNs: number;
  readonly min: Instance;
  readonly median: Instance;
  readonly p99: Instance;
  readonly max: Instance;
  /** Up to ten, the longest first. */
  readonly longest: readonly PlacedInstance[];
  /** Of 32 steps on a logarithmic scale from `min` to `max`, those that are not empty. */
  readonly histogram: readonly {
    readonly step: number;
    readonly count: number;
    readonly example: Instance;
  }[];
}

/** What came of an assertion. */
export interface Judgement {
  readonly assertion: string;
  /** An `uncertain` one holds for what is intact, but instances cross a gap. */
  readonly outcome: 'passed' | 'failed' | 'uncertain';
  /** In nanoseconds, percent, events in a second, or things. */
  readonly value: number | undefined;
  readonly reason: string;
  /** The instances that are to blame, the worst first. */
  readonly worst: readonly PlacedInstance[];
}
