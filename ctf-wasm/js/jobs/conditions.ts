import type { EventSelection, Traces } from '../generated/bindings.js';

/** As `src/full/selection.rs` reads it. */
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
  start: (traces: Traces, selection: EventSelection) => Job,
) {
  return (traces: Traces): Job => {
    const selection = traces.select(conditions);
    try {
      return start(traces, selection);
    } finally {
      selection.free();
    }
  };
}
