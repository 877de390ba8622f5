// Drives the job that fills tables.

import type { ColumnOptions, Table } from '../api/columns.js';
import type { Step } from '../generated/bindings.js';
import { chosen } from '../jobs/conditions.js';
import type { Work } from '../jobs/work.js';
import { conditionsOf } from './selection.js';
import { TableBuilder } from './tables.js';

/** Gives tables after each step that has rows or, if `isWhole`, once at the end. */
export async function* readTables(
  work: Work,
  options: ColumnOptions,
  isWhole: boolean,
): AsyncGenerator<Table[], void> {
  const { order = 'time', fields, cycles = false } = options;
  if (fields && !(Array.isArray(fields) && fields.every((field) => typeof field === 'string'))) {
    throw new TypeError('`fields` is a list of paths');
  }
  const { decoder } = work;
  const conditions = await conditionsOf(work, options);
  const job = decoder.start(
    chosen(conditions, (traces, selection) =>
      traces.columns(order, selection, fields && [...fields], cycles),
    ),
  );
  const builders = new Map<number, TableBuilder>();
  const waiting = new Set<number>();
  const take = () => {
    const keys = [...waiting].sort((a, b) => a - b);
    waiting.clear();
    return keys.map((key) => (builders.get(key) as TableBuilder).take());
  };
  try {
    for (let step: Step = true; step; ) {
      work.check();
      step = job.step(isWhole);
      const progress = isWhole && step ? job.progress() : 1;
      for (const [trace, eventClass] of job.filled() as [number, number][]) {
        const key = trace * 2 ** 32 + eventClass;
        const builder = builders.get(key) ?? new TableBuilder(decoder, job, trace, eventClass);
        builders.set(key, builder);
        builder.add(progress);
        waiting.add(key);
      }
      if (!isWhole && waiting.size > 0) yield take();
      await work.settle(job, step);
    }
    if (isWhole) yield take();
  } finally {
    decoder.stop(job);
  }
}
