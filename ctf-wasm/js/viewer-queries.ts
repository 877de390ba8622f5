// Answers the queries of `ctf-wasm/unstable`.

import type { WorkOptions } from './api.js';
import { countEvents, type Findings } from './counts.js';
import type { Decoder } from './decoder.js';
import { chosen, readNumbered } from './event-source.js';
import { readFieldTexts } from './field-text.js';
import type { Calculation, Choice, Traces } from './generated/bindings.js';
import type { Plot, Queries } from './queries.js';
import { conditionsOf } from './selection.js';
import type { Work } from './work.js';

const TOTALS_INTERVAL_MS = 100;

export function viewerQueries(
  decoder: Decoder,
  startWork: (options: WorkOptions) => Work,
): Queries {
  const { traces, streams } = decoder.contents;
  const used = new Set([
    ...traces.map((trace) => trace.metadataFile),
    ...streams.map((stream) => stream.file),
  ]);

  async function draw<Result>(
    plot: Plot,
    start: (traces: Traces, choice: Choice) => Calculation,
  ): Promise<Result> {
    const work = startWork(plot);
    return work.calculate(chosen(await conditionsOf(work, plot), start));
  }

  return {
    files: decoder.files.filter((_, index) => used.has(index)),
    dialects: traces.map((trace) => trace.dialect),
    streamCount: streams.length,
    async *index(options = {}) {
      const work = startWork(options);
      for (let isComplete = false; !isComplete; ) {
        await work.index(Infinity, TOTALS_INTERVAL_MS);
        const opened = work.check();
        const { streams: _, ...totals }: Findings = opened.findings();
        isComplete = opened.covers(Infinity);
        yield { ...totals, progress: isComplete ? 1 : opened.progress(), isComplete };
      }
    },
    rows: (first, end, options = {}) =>
      readNumbered(startWork(options), first, end - first, readFieldTexts),
    async count(options = {}) {
      const work = startWork(options);
      return countEvents(work, await conditionsOf(work, options), true);
    },
    density: (plot) => draw(plot, (opened, choice) => opened.density(choice, plot.pixels)),
    async extremes(field, plot) {
      const [minima, maxima] = await draw<[Float64Array, Float64Array]>(plot, (opened, choice) =>
        opened.extremes(choice, plot.pixels, field),
      );
      return { minima, maxima };
    },
    losses: (plot) => draw(plot, (opened, choice) => opened.losses(choice, plot.pixels)),
  };
}
