// Works out figures and checks assertions. In a growing trace, they end at the time
// that all streams have passed.

import type { Statistics, Trace } from 'ctf-wasm';
import { type Queries, queriesOf } from 'ctf-wasm/unstable';
import type { Coverage, Figures, Question, TimeRange, Verdicts } from '../protocol.js';
import type { Scheduler } from './scheduler.js';
import type { StreamProgress } from './stream-progress.js';

/** Once a capture has ended, its analysis gets this long to take in the last events. */
const CATCHING_UP_MS = 200;

interface Cut {
  readonly begin: bigint | undefined;
  readonly end: bigint | undefined;
  readonly coverage?: Coverage;
}

export class FigureCalculator {
  readonly #trace: Trace;
  readonly #queries: Queries;
  readonly #scheduler: Scheduler;
  readonly #progress: StreamProgress | undefined;
  /** The latest time that figures were shown for. They never go back, even if a new stream lags. */
  #shownNs: bigint | undefined;

  /** Only a capture has a `progress`. */
  constructor(trace: Trace, scheduler: Scheduler, progress: StreamProgress | undefined) {
    this.#trace = trace;
    this.#queries = queriesOf(trace);
    this.#scheduler = scheduler;
    this.#progress = progress;
  }

  async figures(range: TimeRange | undefined, signal: AbortSignal): Promise<Figures> {
    const progress = this.#progress;
    if (!progress) return this.#finalFigures(range, signal);
    if (progress.reach.isWhole) {
      await this.#scheduler.main?.advance(CATCHING_UP_MS, { signal });
      return this.#finalFigures(range, signal);
    }
    const { untilNs: passedNs } = progress.reach;
    if (passedNs === undefined) {
      const coverage = progress.coverageAt(undefined);
      return { ...(await this.#finalFigures(range, signal)), coverage };
    }
    const shownNs = this.#shownNs;
    let untilNs = shownNs !== undefined && shownNs > passedNs ? shownNs : passedNs;
    let statistics: Statistics | undefined;
    const { main } = this.#scheduler;
    const seenNs = main && !main.isOutdated && !main.isDisordered ? main.reachedNs : undefined;
    // The analysis keeps up as the trace grows, so its figures cost nothing where they will do.
    if (!range && seenNs !== undefined && seenNs <= untilNs && seenNs >= (shownNs ?? seenNs)) {
      [untilNs, statistics] = [seenNs, main?.statisticsSoFar()];
    }
    const { begin, end, coverage } = this.#cut(range, untilNs);
    this.#shownNs = untilNs;
    const counts = await this.#queries.count({ begin, end, signal });
    if (begin !== undefined && end !== undefined) {
      if (begin > end) return { counts, statistics, coverage };
      if (seenNs !== undefined && seenNs >= end)
        statistics = await main?.statistics({ beginNs: begin, endNs: end }, { signal });
    }
    const rules = this.#scheduler.mainRules;
    statistics ??= await this.#trace.statistics({ rules, begin, end, figuresOnly: true, signal });
    return { counts, statistics, coverage };
  }

  async verdicts(
    { range, ...questions }: Question<'judgements'>,
    signal: AbortSignal,
  ): Promise<Verdicts> {
    const { begin, end, coverage } = this.#cut(range, this.#progress?.reach.untilNs);
    if (begin !== undefined && end !== undefined && begin > end)
      return { judgements: [], coverage };
    const { assertions } = await this.#trace.statistics({ ...questions, begin, end, signal });
    return { judgements: assertions, coverage };
  }

  /** The part of `range` up to `untilNs`, or all of it once the trace has stopped growing. */
  #cut(range: TimeRange | undefined, untilNs: bigint | undefined): Cut {
    const [progress, begin] = [this.#progress, range?.beginNs];
    if (!progress || progress.reach.isWhole) return { begin, end: range?.endNs };
    if (range && untilNs !== undefined && range.endNs <= untilNs) {
      const coverage = progress.coverageAt(range.endNs);
      return coverage.behind.length > 0
        ? { begin, end: range.endNs, coverage }
        : { begin, end: range.endNs };
    }
    return { begin, end: untilNs ?? range?.endNs, coverage: progress.coverageAt(untilNs) };
  }

  /** For a trace in which no stream has to be waited for. */
  async #finalFigures(range: TimeRange | undefined, signal: AbortSignal): Promise<Figures> {
    const counts = await this.#queries.count({ begin: range?.beginNs, end: range?.endNs, signal });
    const { main } = this.#scheduler;
    const isSeen = main?.isFinished || (range && (main?.reachedNs ?? range.endNs) > range.endNs);
    if (!isSeen || main?.isOutdated) return { counts, statistics: undefined };
    return { counts, statistics: await main?.statistics(range, { signal }) };
  }
}
