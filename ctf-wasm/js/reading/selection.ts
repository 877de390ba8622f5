// From a caller's times and filter to the decoder's.

import type { Selection, Time } from '../api/events.js';
import { rulesOf } from '../api/options.js';
import { fileProblem } from '../api/problem.js';
import { readFields } from '../events/values.js';
import type { LearntNames } from '../generated/bindings.js';
import type { Conditions } from '../jobs/conditions.js';
import type { Decoder } from '../jobs/decoder.js';
import type { Work } from '../jobs/work.js';
import { bindings } from '../wasm/load.js';
import { EventSource } from './event-source.js';

/** No clock counts this far, so a later time selects the same events. */
const FURTHEST_NS = 1n << 100n;

export async function conditionsOf(
  work: Work,
  { begin, end, filter, rules }: Selection,
): Promise<Conditions> {
  if (filter !== undefined && typeof filter !== 'string')
    throw new TypeError('a filter is a string, such as `name == "tx"`');
  await learnNames(work, rulesOf(rules), filter === undefined ? [] : [filter]);
  if (filter !== undefined) checkFilter(work, filter);
  const resolve = (time: Time | undefined) =>
    time === undefined ? time : nanosecondsOf(work, time);
  return { begin: await resolve(begin), end: await resolve(end), filter };
}

/** Reads the traces for what `$thread` and names stand for, if the rules or the filters have any. */
export async function learnNames(work: Work, rules: string, filters: string[]): Promise<void> {
  if (rules === '' && filters.length === 0) return;
  const job = work.check().learnNames(rules, filters);
  if (!job) return;
  const names = await work.quietly.calculate<LearntNames>(() => job);
  work.check().adoptNames(names);
}

function checkFilter(work: Work, filter: string): void {
  for (const message of filterWarnings(work.decoder, filter)) {
    work.report({ ...fileProblem('', message), severity: 'warning', kind: 'filter' });
  }
}

export function filterWarnings(decoder: Decoder, filter: string): string[] {
  const selection = decoder.start((traces) => traces.select({ filter }));
  const warnings = selection.warnings();
  decoder.stop(selection);
  return warnings;
}

export async function nanosecondsOf(work: Work, time: Time): Promise<bigint> {
  if (typeof time === 'string') {
    const [nanoseconds, isOffset]: [bigint, boolean] = bindings().parseMoment(time);
    return isOffset ? nanoseconds + (await firstTime(work.quietly)) : nanoseconds;
  }
  if (time === Infinity || time === -Infinity) return time > 0 ? FURTHEST_NS : -FURTHEST_NS;
  if (typeof time === 'number' && Number.isSafeInteger(time)) return BigInt(time);
  if (time instanceof Date && !Number.isNaN(time.getTime()))
    return BigInt(time.getTime()) * 1_000_000n;
  if (typeof time !== 'bigint') {
    throw new TypeError(
      `${time}: a time is exact nanoseconds (a bigint), a Date, or text like '1.5' or '+2ms'`,
    );
  }
  return time > FURTHEST_NS ? FURTHEST_NS : time < -FURTHEST_NS ? -FURTHEST_NS : time;
}

async function firstTime(work: Work): Promise<bigint> {
  const source = new EventSource(work, 'time', { from: bindings().markAt() }, readFields);
  try {
    for (let events = await source.read(1); events; events = await source.read(1)) {
      const time = events[0]?.timeNs;
      if (time !== undefined) return time;
    }
    return 0n;
  } finally {
    source.close();
  }
}
