// Answers the queries of `ctf-wasm/unstable`.

import { toSourceFile } from '../files/contents.js';
import type { SourceFile } from '../files/files.js';
import { isCaptureFile } from '../files/names.js';
import type { Calculation, EventSelection, Traces } from '../generated/bindings.js';
import { chosen } from '../jobs/conditions.js';
import type { Decoder } from '../jobs/decoder.js';
import { IndexHelpers, scanOrder } from '../jobs/index-helpers.js';
import { diagnosisOf } from '../reading/analyses.js';
import { countEvents, type IndexTotals } from '../reading/counts.js';
import { markOfNumber } from '../reading/event-source.js';
import { conditionsOf, filterWarnings } from '../reading/selection.js';
import { bindings } from '../wasm/load.js';
import { RunningAnalysis } from './analysis.js';
import { FoundMatches } from './matches.js';
import type { StartWork } from './pending-job.js';
import type { Plot, Queries, TraceTimes } from './queries.js';
import { readRows } from './rows.js';

const TOTALS_INTERVAL_MS = 200;

function timesOfTraces({ contents }: Decoder, streams: IndexTotals['streams']): TraceTimes[] {
  const traces = new Map<string, { path: string; beginNs: bigint; endNs: bigint }>();
  for (const [index, { trace }] of contents.streams.entries()) {
    const { beginNs, endNs } = streams[index] ?? {};
    if (beginNs === undefined || endNs === undefined) continue;
    const path = contents.traces[trace]?.path ?? '';
    const known = traces.get(path) ?? { path, beginNs, endNs };
    if (beginNs < known.beginNs) known.beginNs = beginNs;
    if (endNs > known.endNs) known.endNs = endNs;
    traces.set(path, known);
  }
  return [...traces.values()];
}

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
    start: (traces: Traces, selection: EventSelection) => Calculation,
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
    get streamsByName() {
      return [...decoder.assertOpen().streamsByName()];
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
    useHelpers(count, scan) {
      if (!decoder.assertOpen().useHelpers(count)) return false;
      const helpers = new IndexHelpers(decoder, scan);
      decoder.serveHelpers = () => helpers.serve();
      return true;
    },
    scan: (order) => scanOrder(decoder, order),
    async *index(options = {}) {
      const work = startWork(options);
      for (let isComplete = false; !isComplete; ) {
        await work.index(Infinity, TOTALS_INTERVAL_MS);
        const opened = work.check();
        const { streams, ...totals }: IndexTotals = opened.totals();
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
    inspect: (mark, unfolding, options = {}) =>
      startWork(options).calculate((opened) => opened.inspect(mark, unfolding)),
    filterWarnings: (filter) => filterWarnings(decoder, filter),
    matches: (filter) => new FoundMatches(startWork, filter),
    vocabulary: () => decoder.assertOpen().vocabulary(),
    metadataTexts: () => decoder.assertOpen().metadataTexts(),
    analyse: (rules, isMain) => new RunningAnalysis(startWork, rules, isMain),
    diagnose: (rules, options) => diagnosisOf(startWork(options), { rules }),
    async count(options = {}) {
      const work = startWork(options);
      return countEvents(work, await conditionsOf(work, options), { onlyIndexed: true });
    },
    density: (plot, blur = 0) =>
      draw(plot, (opened, selection) => opened.density(selection, plot.pixels, blur)),
    async extremes(field, plot) {
      const [minima, maxima] = await draw<[Float64Array, Float64Array]>(plot, (opened, selection) =>
        opened.extremes(selection, plot.pixels, field),
      );
      return { minima, maxima };
    },
    losses: (plot) => draw(plot, (opened, selection) => opened.losses(selection, plot.pixels)),
  };
}
