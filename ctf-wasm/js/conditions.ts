import type { Choice, Traces } from './generated/bindings.js';

/** As `src/choice.rs` reads it. */
export interface Conditions {
  readonly begin?: bigint | undefined;
  readonly end?: bigint | undefined;
  readonly filter?: string | undefined;
  readonly from?: string | undefined;
  readonly until?: string | undefined;
}

/** Starts a job on the events that meet the conditions. */
export function chosen<Job>(
  conditions: Conditions,
  start: (traces: Traces, choice: Choice) => Job,
) {
  return (traces: Traces): Job => {
    const choice = traces.choose(conditions);
    try {
      return start(traces, choice);
    } finally {
      choice.free();
    }
  };
}
