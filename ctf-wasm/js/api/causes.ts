// What is wrong with a traced system, and why.

import type { ProblemOptions, Time, WorkOptions } from './events.js';

export type * from './findings.js';

export interface DiagnoseOptions extends WorkOptions, ProblemOptions {
  /** The text of a file of rules, which apply beside the built-in ones. */
  readonly rules?: string | undefined;
}

/** It has either `thread` or `worst`. */
export interface WhyOptions extends DiagnoseOptions {
  /** The name or the id of a thread, whose time from `begin` to `end` is accounted for. */
  readonly thread?: string | undefined;
  /**
   * A span, or `latency(THREAD)`, `response(THREAD)`, `period(EVENTS)`, `wait(LOCK)` or `hold(LOCK)`,
   * whose longest instance from `begin` to `end` is.
   */
  readonly worst?: string | undefined;
  readonly begin?: Time | undefined;
  readonly end?: Time | undefined;
}
