// What the rules make of a trace's events, in figures.

import type { ProblemOptions, Time, WorkOptions } from './events.js';

export type * from './figures.js';

export interface StatisticsOptions extends WorkOptions, ProblemOptions {
  readonly begin?: Time | undefined;
  /** It is included. */
  readonly end?: Time | undefined;
  /** The text of a file of rules, which apply beside the built-in ones. */
  readonly rules?: string | undefined;
  /** Names of events, or filters. Each gets the figures of the time from one match to the next. */
  readonly periods?: readonly string[] | undefined;
  /** As in `control=2ms`. Each has the responses of a thread counted that take longer. */
  readonly deadlines?: readonly string[] | undefined;
  /** As in `max(irq) < 50us`. */
  readonly assertions?: readonly string[] | undefined;
  /** Leaves out the assertions that the rules have. */
  readonly figuresOnly?: boolean | undefined;
  /** Lets an assertion pass although some instances cross a gap. */
  readonly allowUncertain?: boolean | undefined;
}
