// The long work on a trace, done in slices between the page's questions.

import type { Analysis, Matches, Queries } from 'ctf-wasm/unstable';
import type { AnalysisStatus, Status } from '../protocol.js';

const SLICE_MS = 60;
/** While the events are counted, other work gets this much for each report, once counting is slow. */
const SHARED_SLICE_MS = 20;
const SLOW_COUNT_MS = 1500;
/** Listing thousands of lanes takes a while. */
const LANES_INTERVAL_MS = 500;
/** A question that takes longer must share the worker. */
const LONGEST_HOLD_MS = 250;

interface Running {
  readonly analysis: Analysis;
  readonly serial: number;
  readonly rules: string;
  readonly isMain: boolean;
  status?: AnalysisStatus;
}

export class Background {
  readonly #queries: Queries;
  readonly #tell: (status: Status) => void;
  readonly #holds = new Set<Promise<void>>();
  #analyses: Running[] = [];
  #matching: { readonly filter: string; readonly matches: Matches; isTold?: boolean } | undefined;
  #lastSerial = 0;
  #toldAt = 0;
  #isCounted = false;
  #isPaused = false;
  #wake = () => {};

  constructor(queries: Queries, tell: (status: Status) => void) {
    this.#queries = queries;
    this.#tell = tell;
  }

  get isCounted(): boolean {
    return this.#isCounted;
  }

  get main(): Analysis | undefined {
    return this.#analyses.find((running) => running.isMain)?.analysis;
  }

  analysis(serial: number): Analysis | undefined {
    return this.#analyses.find((running) => running.serial === serial)?.analysis;
  }

  /** Those of `filter`, which take the place of any others. */
  matches(filter: string): Matches {
    if (this.#matching?.filter !== filter) {
      const matches = this.#queries.matches(filter);
      this.dropMatches();
      this.#matching = { filter, matches };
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
    const analysis = this.#queries.analyse(rules, isMain);
    this.#analyses.push({ analysis, rules, isMain, serial: ++this.#lastSerial });
    this.#wake();
    return analysis;
  }

  /** Of the main analyses, or else of the others, ends all that have none of these rules. */
  keepOnly(rules: readonly string[], isMain: boolean): void {
    const isKept = (its: Running) => its.isMain !== isMain || rules.includes(its.rules);
    for (const its of this.#analyses) if (!isKept(its)) its.analysis.close();
    this.#analyses = this.#analyses.filter(isKept);
    this.#tellLanes();
  }

  setPaused(isPaused: boolean): void {
    this.#isPaused = isPaused;
    this.#tell({ isPaused });
    this.#tellLanes();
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
      resolve();
    };
  }

  /** It ends only by failing. */
  async run(): Promise<never> {
    const started = performance.now();
    // With a signal, work on bytes that are in memory lets messages in too.
    const options = { signal: new AbortController().signal };
    for await (const totals of this.#queries.index(options)) {
      this.#isCounted = totals.isComplete;
      this.#tell({ totals });
      if (performance.now() - started > SLOW_COUNT_MS) await this.#work(SHARED_SLICE_MS, options);
      await this.#waitForTurn();
    }
    // Found again with the whole index, matches are quicker to scroll through.
    const filter = this.#matching?.filter;
    this.dropMatches();
    if (filter !== undefined) this.matches(filter);
    for (;;) {
      await this.#waitForTurn();
      if (!(await this.#work(SLICE_MS, options))) await this.#sleep();
    }
  }

  async #waitForTurn(): Promise<void> {
    while (this.#isPaused) await this.#sleep();
    await Promise.all(this.#holds);
  }

  #sleep(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  /** Gives a slice to what the user asked for last. Says whether there was anything to do. */
  async #work(milliseconds: number, options: { signal: AbortSignal }): Promise<boolean> {
    const matching = this.#matching?.isTold ? undefined : this.#matching;
    const running = this.#analyses.findLast((its) => !its.status?.isFinished);
    const isCurrent = () =>
      matching ? matching === this.#matching : this.#analyses.some((its) => its === running);
    // It may be closed while it waits for a read.
    await (matching?.matches ?? running?.analysis)
      ?.advance(milliseconds, options)
      .catch((cause) => {
        if (isCurrent()) throw cause;
      });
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
    const statusOf = (running: Running): AnalysisStatus => {
      const { analysis, serial, rules, isMain, status } = running;
      if (status?.isFinished) return status;
      const { progress, isFinished, reachedNs, isAbridged } = analysis;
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
      };
      return running.status;
    };
    this.#tell({ analyses: this.#analyses.map(statusOf) });
    this.#toldAt = performance.now();
  }
}
