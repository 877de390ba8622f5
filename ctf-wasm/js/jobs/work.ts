// One call of the API: the reads of its jobs, its signal, its progress and its problems.

import type { Problem, ProblemOptions } from '../api/events.js';
import { reportTo } from '../api/trace-error.js';
import { pause } from '../async/pause.js';
import { untilAborted } from '../async/waits.js';
import type { Calculation, Step, Traces } from '../generated/bindings.js';
import type { BackgroundOptions } from './background.js';
import type { Decoder } from './decoder.js';
import { endReading, type Job, type PlainJob } from './job.js';
import type { ProblemLog } from './problem-log.js';

/** Reads from memory never let a timer or a message in, so nothing could abort them. */
const PAUSE_EVERY_MS = 30;

/** The read that a job is waiting for, which all who want the job's result share. */
const sharedReads = new WeakMap<Job, Promise<boolean>>();

export class Work {
  readonly decoder: Decoder;
  readonly #log: ProblemLog;
  readonly #options: BackgroundOptions & ProblemOptions;
  #progress = -1;
  #pausedAt = performance.now();

  constructor(decoder: Decoder, log: ProblemLog, options: BackgroundOptions & ProblemOptions) {
    this.decoder = decoder;
    this.#log = log;
    this.#options = options;
  }

  /** The same, for a step on the way whose progress and problems are of no interest. */
  get quietly(): Work {
    return new Work(this.decoder, this.#log, { signal: this.#options.signal });
  }

  get canGoOn(): boolean {
    return this.decoder.isOpen && !this.#options.signal?.aborted;
  }

  /** Whether the caller wants every problem, and not only those that the log has room for. */
  get hearsAllProblems(): boolean {
    return this.#options.onProblem !== undefined;
  }

  /** Throws unless it can go on. */
  check(): Traces {
    this.#options.signal?.throwIfAborted();
    return this.decoder.assertOpen();
  }

  /** It never goes back. */
  advance(progress: number): void {
    if (progress <= this.#progress) return;
    this.#progress = progress;
    this.#options.onProgress?.(progress);
  }

  report(problem: Problem): void {
    if (problem.kind !== 'filter') this.#log.add(problem);
    reportTo(this.#options, problem);
  }

  /** Tells the caller what opening had to leave out, which every total lacks. */
  reportOpeningErrors(): void {
    for (const problem of this.decoder.contents.problems) {
      if (problem.severity === 'error') reportTo(this.#options, problem);
    }
  }

  /** Deals with what the job's last step left besides events. */
  async settle(job: Job, step: Step): Promise<void> {
    this.check();
    for (const problem of job.problems()) this.report(problem);
    this.check();
    this.advance(step ? job.progress() : 1);
    this.check();
    await this.wait(feed(this.decoder, job, step, () => !this.#options.signal?.aborted));
  }

  async calculate<Result>(start: (traces: Traces) => Calculation): Promise<Result> {
    this.check();
    const job = this.decoder.start(start);
    try {
      for (let step: Step = true; step; ) {
        step = job.step();
        await this.settle(job, step);
      }
      return job.result();
    } finally {
      this.decoder.stop(job);
    }
  }

  /** Adds to the index until it covers this many events, or has worked for this long. */
  async index(events = Infinity, milliseconds = Infinity): Promise<void> {
    const deadline = performance.now() + milliseconds;
    while (!this.check().covers(events) && performance.now() < deadline) {
      await this.share(this.check(), () => true);
      if (this.decoder.serveHelpers) await this.wait(this.decoder.serveHelpers());
      this.advance(this.check().progress());
    }
    if (this.check().covers(Infinity)) endReading(this.check());
  }

  /** Takes the next step of a job that others may be driving too. Says whether the job goes on. */
  async share(job: PlainJob, isOpen: () => boolean): Promise<boolean> {
    // It belongs to no one caller, so an abort does not leave the job with an open request.
    const read =
      sharedReads.get(job) ??
      feed(this.decoder, job, job.step(), isOpen).finally(() => sharedReads.delete(job));
    sharedReads.set(job, read);
    return this.wait(read);
  }

  /** Neither an abort nor closing waits for a read, which may never end. */
  async wait<Result>(read: Promise<Result>): Promise<Result> {
    const { signal, turn } = this.#options;
    const result = await this.decoder.waits.for(signal ? untilAborted(read, signal) : read);
    if (turn) await turn();
    if (signal && performance.now() - this.#pausedAt >= PAUSE_EVERY_MS) {
      await pause();
      this.#pausedAt = performance.now();
    }
    this.check();
    return result;
  }
}

/** Answers the request of a step, if it has one, and says whether the job goes on. */
async function feed(
  decoder: Decoder,
  job: Job,
  step: Step,
  isWanted: () => boolean,
): Promise<boolean> {
  if (!step) endReading(job);
  if (typeof step === 'boolean') return step;
  const bytes = await decoder.answer(step, decoder.filesOf(job), job);
  if (decoder.isOpen && isWanted()) job.fill(bytes);
  return true;
}
