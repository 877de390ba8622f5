// Answers the queries of `ctf-wasm/unstable`.

import { RunningAnalysis } from './analysis.js';
import { chosen } from './conditions.js';
import { toSourceFile } from './contents.js';
import { countEvents, type Findings, timesOfTraces } from './counts.js';
import type { Decoder } from './decoder.js';
import { markOfNumber } from './event-source.js';
import type { SourceFile } from './files.js';
import type { Calculation, Choice, Traces } from './generated/bindings.js';
import { bindings } from './load.js';
import { FoundMatches } from './matches.js';
import { isCaptureFile } from './names.js';
import type { StartWork } from './pending-job.js';
import type { Plot, Queries } from './queries.js';
import { readRows } from './rows.js';
import { conditionsOf, filterWarnings } from './selection.js';

const TOTALS_INTERVAL_MS = 200;

export function viewerQueries(decoder: Decoder, startWork: StartWork): Queries {
  function usedFiles(): SourceFile[] {
    const { traces, streams } = decoder.contents;
    const used = new Set([
      ...traces.map((trace) => trace.metadataFile),
      ...streams.map((stream) => stream.file),
    ]);
    return decoder.files.filter((_, index) => used.has(index));
  }

  const bytes = () => usedFiles().reduce((sum, file) => sum + file.size, 0);

  async function draw<Result>(
    plot: Plot,
    start: (traces: Traces, choice: Choice) => Calculation,
  ): Promise<Result> {
    const work = startWork(plot);
    return work.calculate(chosen(await conditionsOf(work, plot), start));
  }

  return {
    get files() {
      return [...usedFiles(), ...decoder.files.filter(isCaptureFile)];
    },
    get bytes() {
      return bytes();
    },
    get problems() {
      return decoder.contents.problems;
    },
    get leftOutRuns() {
      return decoder.leftOutRuns;
    },
    get dialects() {
      return decoder.contents.traces.map((trace) => trace.dialect);
    },
    get paths() {
      return decoder.contents.traces.map((trace) => trace.path);
    },
    get streamCount() {
      return decoder.contents.streams.length;
    },
    get clock() {
      return decoder.assertOpen().onlyClock();
    },
    get hasDrift() {
      return decoder.assertOpen().hasDrift();
    },
    get isIndexed() {
      return decoder.assertOpen().covers(Infinity);
    },
    async grow(files, isLast) {
      const { contents } = decoder;
      await decoder.grow({ files: Object.entries(files).map(toSourceFile), problems: [] }, isLast);
      return decoder.contents !== contents;
    },
    settle: (isLast) => void decoder.settle(isLast),
    reaches: () => decoder.assertOpen().reaches(),
    async *index(options = {}) {
      const work = startWork(options);
      for (let isComplete = false; !isComplete; ) {
        await work.index(Infinity, TOTALS_INTERVAL_MS);
        const opened = work.check();
        const { streams, ...totals }: Findings = opened.findings();
        isComplete = opened.covers(Infinity);
        yield {
          ...totals,
          progress: isComplete ? 1 : opened.progress(),
          isComplete,
          bytes: bytes(),
          traces: timesOfTraces(decoder, streams),
        };
      }
    },
    async rows(first, end, options = {}) {
      const work = startWork(options);
      return readRows(work, { from: await markOfNumber(work, first) }, end - first);
    },
    read: (stretch, count, options = {}) => readRows(startWork(options), stretch, count),
    countBefore: async (until, options = {}) =>
      (await countEvents(startWork(options), { until })).events,
    markAt: bindings().markAt,
    markNear: (file, offset, options = {}) =>
      startWork(options).calculate((opened) => opened.seekByte(file, offset)),
    markAfter: bindings().markAfter,
    inspect: (mark, options = {}) => startWork(options).calculate((opened) => opened.inspect(mark)),
    filterWarnings: (filter) => filterWarnings(decoder, filter),
    matches: (filter) => new FoundMatches(startWork, filter),
    vocabulary: () => decoder.assertOpen().vocabulary(),
    metadataTexts: () => decoder.assertOpen().metadataTexts(),
    analyse: (rules, isMain) => new RunningAnalysis(startWork, rules, isMain),
    async count(options = {}) {
      const work = startWork(options);
      return countEvents(work, await conditionsOf(work, options), { onlyIndexed: true });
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
