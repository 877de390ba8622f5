// Counts and summaries.

import type { ClassName, Counts, Stream, Summary } from '../api/events.js';
import type { Conditions } from '../jobs/conditions.js';
import { chosen } from '../jobs/conditions.js';
import type { Decoder } from '../jobs/decoder.js';
import type { Work } from '../jobs/work.js';

/** As `src/full/index.rs` writes it. */
export type IndexTotals = Omit<Summary, 'classes' | 'streams'> & {
  readonly streams: readonly Omit<Summary['streams'][number], keyof Stream>[];
};

export function streamsOf({ contents, files }: Decoder): Stream[] {
  return contents.streams.map(({ name, trace, file }) => ({
    name,
    trace: contents.traces[trace]?.path ?? '',
    bytes: files[file]?.size ?? 0,
  }));
}

export function classNameOf(decoder: Decoder, trace: number, eventClass: number): ClassName {
  const [id, name]: [bigint, string | undefined] = decoder
    .assertOpen()
    .className(trace, eventClass);
  return { trace: decoder.contents.traces[trace]?.path ?? '', id, name };
}

export async function countEvents(
  work: Work,
  conditions: Conditions,
  { onlyIndexed = false, meetsProblems = false } = {},
): Promise<Counts> {
  const { decoder } = work;
  const [byStream, byClass] = await work.calculate<[Float64Array, Float64Array[]]>(
    chosen(conditions, (traces, selection) => traces.counts(selection, onlyIndexed, meetsProblems)),
  );
  const classes = byClass.flatMap((counts, trace) =>
    [...counts].flatMap((events, index) =>
      events > 0 ? { ...classNameOf(decoder, trace, index), events } : [],
    ),
  );
  return {
    events: byStream.reduce((sum, events) => sum + events, 0),
    classes: classes.sort((a, b) => b.events - a.events),
    streams: streamsOf(decoder).map((stream, index) => ({
      ...stream,
      events: byStream[index] ?? 0,
    })),
  };
}

/** Counts, and reports the problems that reading the same events would meet. */
export async function countAndReport(work: Work, conditions: Conditions): Promise<Counts> {
  work.reportOpeningErrors();
  if (Object.values(conditions).some((condition) => condition !== undefined))
    return countEvents(work, conditions, { meetsProblems: true });
  // Counting all events takes as long as indexing them.
  await work.index();
  const { problems, unlistedProblems }: IndexTotals = work.check().totals();
  const meetsProblems = unlistedProblems > 0 && work.hearsAllProblems;
  if (!meetsProblems) for (const problem of problems) work.report(problem);
  return countEvents(work, conditions, { meetsProblems });
}

export async function summarize(work: Work): Promise<Summary> {
  const { classes, streams } = await countAndReport(work, {});
  const totals: IndexTotals = work.check().totals();
  return {
    ...totals,
    classes,
    streams: totals.streams.map((figures, index) => ({
      ...(streams[index] as Stream),
      ...figures,
    })),
  };
}
