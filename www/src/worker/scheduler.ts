// The long work on a trace, done in slices between the page's questions.

import {
  type Analysis,
  isFailedRead,
  type Matches,
  type Pending,
  type Queries,
} from 'ctf-wasm/unstable';
import type { AnalysisStatus, Status } from '../protocol.js';

type Options = { readonly signal: AbortSignal };

const SLICE_MS = 60;
/** While the events are counted, other work gets this much for each report, once counting is slow. */
const SHARED_SLICE_MS = 20;
const SLOW_COUNT_MS = 1500;
/** Listing thousands of lanes takes a while. */
const LANES_INTERVAL_MS = 500;
/** A question that takes longer must share the worker. */
const LONGEST_HOLD_MS = 250;
const QUIET_MS = 120;

/** Where events have come late, doing work again may take this share of the time. */
const REDOING_SHARE = 0.1;

interface WorkTime {
  readonly startedAt: number;
  spentMs: number;
}

interface AnalysisTask extends WorkTime {
  readonly analysis: Analysis;
  readonly serial: number;
  readonly rules: string;
  readonly isMain: boolean;
  /** Whether the page knows all that it has found. */
  isTold: boolean;
  status?: AnalysisStatus;
  /** The analysis that it replaces, which is shown until this one has caught up. */
  predecessor?: AnalysisTask | undefined;
}

interface MatchTask extends WorkTime {
  readonly filter: string;
  readonly matches: Matches;
  isTold?: boolean;
}

function noWorkYet(): WorkTime {
  return { startedAt: performance.now(), spentMs: 0 };
}

function isWorthRedoing(job: Pending, { startedAt, spentMs }: WorkTime, isLast: boolean): boolean {
  const isAffordable = isLast || spentMs <= REDOING_SHARE * (performance.now() - startedAt);
  return job.isOutdated || (job.isDisordered && isAffordable);
}

function close({ analysis, predecessor }: AnalysisTask): void {
  analysis.close();
  predecessor?.analysis.close();
}

export class Scheduler {
  readonly #queries: Queries;
  readonly #tell: (status: Status) => void;
  readonly #holds = new Set<Promise<void>>();
  #analyses: AnalysisTask[] = [];
  #matching: MatchTask | undefined;
  /** A pending growth of the trace, which runs at the next turn. */
  #growing: ((options: Options) => Promise<void>) | undefined;
  #rejectGrowth = (_: unknown) => {};
  #failure: unknown;
  #hasStoppedGrowing = false;
  #lastSerial = 0;
  #toldAt = 0;
  #releasedAt = 0;
  #isCounted = false;
  readonly #counting = Promise.withResolvers<void>();
  #toldEvents = 0;
  #isPaused = false;
  /** Whether a read has failed, and nobody has asked for another try. */
  #isStalled = false;
  #tries = 0;
  #wake = () => {};

  constructor(queries: Queries, tell: (status: Status) => void) {
    this.#queries = queries;
    this.#tell = tell;
  }

  get isCounted(): boolean {
    return this.#isCounted;
  }

  get untilCounted(): Promise<void> {
    return this.#counting.promise;
  }

  get main(): Analysis | undefined {
    return this.#analyses.find((running) => running.isMain)?.analysis;
  }

  /** The main analysis, unless the trace has outgrown it. */
  get current(): Analysis | undefined {
    return this.main?.isOutdated ? undefined : this.main;
  }

  get mainRules(): string {
    return this.#analyses.find((running) => running.isMain)?.rules ?? '';
  }

  analysis(serial: number): Analysis | undefined {
    const all = this.#analyses.flatMap((running) => [running, running.predecessor]);
    return all.find((running) => running?.serial === serial)?.analysis;
  }

  /** Those of `filter`, which take the place of any others. */
  matches(filter: string): Matches {
    if (this.#matching?.filter !== filter) {
      const matches = this.#queries.matches(filter);
      this.dropMatches();
      this.#matching = { filter, matches, ...noWorkYet() };
      this.#wake();
    }
    return this.#matching.matches;
  }

  dropMatches(): void {
    this.#matching?.matches.close();
    this.#matching = undefined;
  }

  /** Starts an analysis, unless it is running already. It throws if the rules have a mistake. */
  start(rules: string, isMain: boolean): Analysis {
    const known = this.#analyses.find((its) => its.isMain === isMain && its.rules === rules);
    if (known) return known.analysis;
    const running = this.#analyse(rules, isMain);
    this.#analyses.push(running);
    this.#wake();
    return running.analysis;
  }

  /** For when addresses have other names. */
  analyseAgain(): void {
    this.#analyses = this.#analyses.map((running) => this.#successorOf(running));
    this.#wake();
  }

  /** Between two slices, lets `enlarge` add to the trace, and counts that. Returns its result. */
  grow(enlarge: () => Promise<boolean>, isLast: boolean): Promise<boolean> {
    const { promise, resolve, reject } = Promise.withResolvers<boolean>();
    if (this.#failure) reject(this.#failure);
    this.#rejectGrowth = reject;
    this.#growing = async (options) => {
      try {
        const isReshaped = await enlarge();
        if (isReshaped || !this.#queries.isIndexed) await this.#count(options);
        this.#hasStoppedGrowing = isLast;
        this.#queries.settle(isLast);
        resolve(isReshaped);
      } catch (cause) {
        reject(cause);
        throw cause;
      }
    };
    this.#wake();
    return promise;
  }

  /** Ends the main analyses (or, unless `isMain`, the others) whose rules are not among these. */
  keepOnly(rules: readonly string[], isMain: boolean): void {
    const isKept = (its: AnalysisTask) => its.isMain !== isMain || rules.includes(its.rules);
    for (const its of this.#analyses) if (!isKept(its)) close(its);
    this.#analyses = this.#analyses.filter(isKept);
    this.#tellLanes();
  }

  setPaused(isPaused: boolean): void {
    this.#isPaused = isPaused;
    this.#tell({ isPaused });
    this.#tellLanes();
    this.#wake();
  }

  /** Tells the page if `cause` is a failed read, and says whether it is. */
  noteFailedRead(cause: unknown): boolean {
    if (!isFailedRead(cause)) return false;
    this.#isStalled = true;
    this.#tell({ failedRead: cause.message });
    return true;
  }

  /** Each job goes on from the read that failed. */
  tryAgain(): void {
    if (!this.#isStalled) return;
    this.#isStalled = false;
    this.#tell({ failedRead: undefined, tries: ++this.#tries });
    this.#wake();
  }

  /** No new slice starts until the result is called. */
  hold(): () => void {
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, LONGEST_HOLD_MS);
    this.#holds.add(promise);
    void promise.then(() => this.#holds.delete(promise));
    return () => {
      clearTimeout(timer);
      this.#releasedAt = performance.now();
      resolve();
    };
  }

  untilUnheld(): Promise<unknown> {
    return Promise.all(this.#holds);
  }

  /** For work that nobody waits for. It stands still for as long as the user moves about. */
  async untilQuiet(): Promise<void> {
    for (;;) {
      await this.untilUnheld();
      const left = this.#releasedAt + QUIET_MS - performance.now();
      if (left <= 0) return;
      await new Promise((resolve) => setTimeout(resolve, left));
    }
  }

  /** The loop of all long work. It ends only by failing. */
  run(): Promise<never> {
    return this.#run().catch((cause) => {
      this.#failure = cause;
      this.#rejectGrowth(cause);
      throw cause;
    });
  }

  async #run(): Promise<never> {
    // With a signal, work on bytes that are in memory lets messages in too.
    const options = { signal: new AbortController().signal };
    for (;;) {
      while (this.#isStalled && !this.#growing) await this.#sleep();
      await this.#takeTurn(options).catch((cause) => {
        if (!this.noteFailedRead(cause)) throw cause;
      });
    }
  }

  async #takeTurn(options: Options): Promise<void> {
    if (!this.#isCounted && !this.#isStalled) {
      await this.#count(options);
      // Found again with the whole index, matches are quicker to scroll through.
      const filter = this.#matching?.filter;
      this.dropMatches();
      if (filter !== undefined) this.matches(filter);
    }
    await this.#waitForTurn();
    const growing = this.#growing;
    this.#growing = undefined;
    await growing?.(options);
    if (this.#isStalled) return;
    this.#keepUp();
    let [deadline, hasWorked] = [performance.now() + SLICE_MS, true];
    // Several small jobs share a slice, so that they all keep up with a trace that grows.
    while (hasWorked && performance.now() < deadline) {
      hasWorked = await this.#work(deadline - performance.now(), options);
    }
    if (!hasWorked && !this.#growing && !this.#keepUp()) await this.#sleep();
  }

  async #count(options: Options): Promise<void> {
    const started = performance.now();
    for await (const totals of this.#queries.index(options)) {
      this.#isCounted ||= totals.isComplete;
      // The last chunks of a trace that has grown are counted anew, which must not show.
      if (totals.isComplete || totals.events >= this.#toldEvents) {
        this.#toldEvents = totals.events;
        this.#tell({ totals });
      }
      if (totals.isComplete) return this.#counting.resolve();
      if (performance.now() - started > SLOW_COUNT_MS) await this.#work(SHARED_SLICE_MS, options);
      await this.#waitForTurn();
    }
  }

  #analyse(rules: string, isMain: boolean): AnalysisTask {
    const analysis = this.#queries.analyse(rules, isMain);
    return { analysis, rules, isMain, serial: ++this.#lastSerial, isTold: false, ...noWorkYet() };
  }

  #successorOf(running: AnalysisTask): AnalysisTask {
    if (running.predecessor) running.analysis.close();
    return {
      ...this.#analyse(running.rules, running.isMain),
      predecessor: running.predecessor ?? running,
    };
  }

  /** Sets each job going on what a growing trace has gained. Says whether that made any work. */
  #keepUp(): boolean {
    const [matching, isLast] = [this.#matching, this.#hasStoppedGrowing];
    if (matching && isWorthRedoing(matching.matches, matching, isLast)) {
      this.#matching = undefined;
      this.matches(matching.filter);
      matching.matches.close();
    } else if (matching?.matches.follow()) {
      matching.isTold = false;
    }
    this.#analyses = this.#analyses.map((running) => {
      if (isWorthRedoing(running.analysis, running, isLast)) return this.#successorOf(running);
      if (running.analysis.follow()) running.isTold = false;
      return running;
    });
    return (this.#matching && !this.#matching.isTold) || this.#analyses.some((its) => !its.isTold);
  }

  async #waitForTurn(): Promise<void> {
    while (this.#isPaused) await this.#sleep();
    await this.untilUnheld();
  }

  #sleep(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  /** Gives a slice to what the user asked for last. Says whether there was anything to do. */
  async #work(milliseconds: number, options: Options): Promise<boolean> {
    const matching = this.#matching?.isTold ? undefined : this.#matching;
    const running = this.#analyses.findLast((its) => !its.isTold);
    const [effort, started] = [matching ?? running, performance.now()];
    const isCurrent = () =>
      matching ? matching === this.#matching : this.#analyses.some((its) => its === running);
    // It may be closed while it waits for a read.
    await (matching?.matches ?? running?.analysis)
      ?.advance(milliseconds, options)
      .catch((cause) => {
        if (isCurrent()) throw cause;
      });
    if (effort) effort.spentMs += performance.now() - started;
    if (matching && isCurrent()) {
      const { count, progress, isFinished } = matching.matches;
      matching.isTold = isFinished;
      this.#tell({ matches: { filter: matching.filter, count, progress, isFinished } });
    } else if (
      running?.analysis.isFinished ||
      (running && performance.now() - this.#toldAt > LANES_INTERVAL_MS)
    ) {
      this.#tellLanes();
    }
    return (matching ?? running) !== undefined;
  }

  #tellLanes(): void {
    const statusOf = (running: AnalysisTask): AnalysisStatus => {
      const { analysis, serial, rules, isMain, status, predecessor } = running;
      const { progress, isFinished, reachedNs, isAbridged } = analysis;
      if (status && running.isTold) return status;
      if (predecessor?.status && !isFinished) return predecessor.status;
      predecessor?.analysis.close();
      [running.predecessor, running.isTold] = [undefined, isFinished];
      const lanes = analysis.lanes();
      running.status = {
        serial,
        rules,
        isMain,
        lanes,
        progress,
        isFinished,
        reachedNs,
        isAbridged,
        unpaired:
          isMain && isFinished ? analysis.statisticsSoFar().unpaired : (status?.unpaired ?? 0),
      };
      return running.status;
    };
    this.#tell({ analyses: this.#analyses.map(statusOf) });
    this.#toldAt = performance.now();
  }
}
