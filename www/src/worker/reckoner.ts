// Works out figures and checks assertions. In a growing trace, they end at the frontier.

import type { Statistics, Trace } from 'ctf-wasm';
import { type Queries, queriesOf } from 'ctf-wasm/unstable';
import type { Coverage, Figures, Question, TimeRange, Verdicts } from '../protocol.js';
import type { Background } from './background.js';
import type { Frontier } from './frontier.js';

/** Once a capture has ended, its analysis gets this long to take in the last events. */
const CATCHING_UP_MS = 200;

interface Cut {
  readonly begin: bigint | undefined;
  readonly end: bigint | undefined;
  readonly coverage?: Coverage;
}

export class Reckoner {
  readonly #trace: Trace;
  readonly #queries: Queries;
  readonly #background: Background;
  readonly #frontier: Frontier | undefined;
  /** The furthest that figures have gone. They stay there, though a stream turns up behind it. */
  #shownNs: bigint | undefined;

  /** Only a capture has a `frontier`. */
  constructor(trace: Trace, background: Background, frontier: Frontier | undefined) {
    this.#trace = trace;
    this.#queries = queriesOf(trace);
    this.#background = background;
    this.#frontier = frontier;
  }

  async figures(range: TimeRange | undefined, signal: AbortSignal): Promise<Figures> {
    const frontier = this.#frontier;
    if (!frontier) return this.#finalFigures(range, signal);
    if (frontier.reach.isWhole) {
      await this.#background.main?.advance(CATCHING_UP_MS, { signal });
      return this.#finalFigures(range, signal);
    }
    const { untilNs: passedNs } = frontier.reach;
    if (passedNs === undefined) {
      const coverage = frontier.coverageAt(undefined);
      return { ...(await this.#finalFigures(range, signal)), coverage };
    }
    const shownNs = this.#shownNs;
    let untilNs = shownNs !== undefined && shownNs > passedNs ? shownNs : passedNs;
    let statistics: Statistics | undefined;
    const { main } = this.#background;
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
    const rules = this.#background.mainRules;
    statistics ??= await this.#trace.statistics({ rules, begin, end, signal });
    return { counts, statistics, coverage };
  }

  async verdicts(
    { range, ...questions }: Question<'judgements'>,
    signal: AbortSignal,
  ): Promise<Verdicts> {
    const { begin, end, coverage } = this.#cut(range, this.#frontier?.reach.untilNs);
    if (begin !== undefined && end !== undefined && begin > end)
      return { judgements: [], coverage };
    const { assertions } = await this.#trace.statistics({ ...questions, begin, end, signal });
    return { judgements: assertions, coverage };
  }

  /** The part of `range` up to `untilNs`, or all of it once the trace has stopped growing. */
  #cut(range: TimeRange | undefined, untilNs: bigint | undefined): Cut {
    const [frontier, begin] = [this.#frontier, range?.beginNs];
    if (!frontier || frontier.reach.isWhole) return { begin, end: range?.endNs };
    if (range && untilNs !== undefined && range.endNs <= untilNs) {
      const coverage = frontier.coverageAt(range.endNs);
      return coverage.behind.length > 0
        ? { begin, end: range.endNs, coverage }
        : { begin, end: range.endNs };
    }
    return { begin, end: untilNs ?? range?.endNs, coverage: frontier.coverageAt(untilNs) };
  }

  /** Where no stream has to be waited for. */
  async #finalFigures(range: TimeRange | undefined, signal: AbortSignal): Promise<Figures> {
    const counts = await this.#queries.count({ begin: range?.beginNs, end: range?.endNs, signal });
    const { main } = this.#background;
    const isSeen = main?.isFinished || (range && (main?.reachedNs ?? range.endNs) > range.endNs);
    if (!isSeen || main?.isOutdated) return { counts, statistics: undefined };
    return { counts, statistics: await main?.statistics(range, { signal }) };
  }
}
