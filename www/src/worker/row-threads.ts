// The thread that each of some events is in.

import type { Mark, Queries } from 'ctf-wasm/unstable';
import type { Scheduler } from './scheduler.js';

/** Reading on over this many events costs no more than starting again from a snapshot. */
const NEAR_EVENTS = 20_000;

/** The events are in their order. */
export async function threadsOf(
  queries: Queries,
  scheduler: Scheduler,
  events: readonly (number | Mark)[],
  signal: AbortSignal,
): Promise<(string | undefined)[]> {
  const runs: number[][] = [];
  for (const event of events) {
    const number = typeof event === 'number' ? event : await queries.countBefore(event, { signal });
    const run = runs.at(-1);
    if (run && number - (run.at(-1) as number) <= NEAR_EVENTS) run.push(number);
    else runs.push([number]);
  }
  const threads = [];
  for (const run of runs) {
    threads.push((await scheduler.current?.threadsOf(run, { signal })) ?? run.map(() => undefined));
  }
  return threads.flat();
}
