// Answers the queries of `ctf-wasm/unstable`.

import { RunningAnalysis } from './analysis.js';
import { countEvents, type Findings } from './counts.js';
import type { Decoder } from './decoder.js';
import { chosen, markOfNumber } from './event-source.js';
import {
  type Calculation,
  type Choice,
  markAfter,
  markAt,
  type Traces,
} from './generated/bindings.js';
import { FoundMatches } from './matches.js';
import type { StartWork } from './pending-job.js';
import type { Plot, Queries } from './queries.js';
import { readRows } from './rows.js';
import { conditionsOf, filterWarnings } from './selection.js';

const TOTALS_INTERVAL_MS = 200;

export function viewerQueries(decoder: Decoder, startWork: StartWork): Queries {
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
    clock: decoder.assertOpen().onlyClock(),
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
    async rows(first, end, options = {}) {
      const work = startWork(options);
      return readRows(work, { from: await markOfNumber(work, first) }, end - first);
    },
    read: (stretch, count, options = {}) => readRows(startWork(options), stretch, count),
    countBefore: async (until, options = {}) =>
      (await countEvents(startWork(options), { until })).events,
    markAt,
    markNear: (file, offset, options = {}) =>
      startWork(options).calculate((opened) => opened.seekByte(file, offset)),
    markAfter,
    inspect: (mark, options = {}) => startWork(options).calculate((opened) => opened.inspect(mark)),
    filterWarnings: (filter) => filterWarnings(decoder, filter),
    matches: (filter) => new FoundMatches(startWork, filter),
    vocabulary: () => decoder.assertOpen().vocabulary(),
    metadataTexts: () => decoder.assertOpen().metadataTexts(),
    analyse: (rules, isMain) => new RunningAnalysis(startWork, rules, isMain),
    async count(options = {}) {
      const work = startWork(options);
      return countEvents(work, await conditionsOf(work, options), true);
    },
    density: (plot, blur = 0) =>
      draw(plot, (opened, choice) => opened.density(choice, plot.pixels, blur)),
    async extremes(field, plot) {
      const [minima, maxima] = await draw<[Float64Array, Float64Array]>(plot, (opened, choice) =>
        opened.extremes(choice, plot.pixels, field),
      );
      return { minima, maxima };
    },
    losses: (plot) => draw(plot, (opened, choice) => opened.losses(choice, plot.pixels)),
  };
}
