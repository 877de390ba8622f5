// One call of the API: the reads of its jobs, its signal, its progress and its problems.

import type { Problem, ProblemOptions, WorkOptions } from '../api/events.js';
import { reportTo } from '../api/trace-error.js';
import { pause } from '../async/pause.js';
import { untilAborted } from '../async/waits.js';
import type { Calculation, Traces } from '../generated/bindings.js';
import type { Decoder } from './decoder.js';
import { endReading, type Job } from './job.js';
import type { ProblemLog } from './problem-log.js';
import { Status } from './status.js';

/** Reads from memory never let a timer or a message in, so nothing could abort them. */
const PAUSE_EVERY_MS = 30;

/** A job that gives events. */
interface SteppedJob extends Job {
  problem(): Problem | undefined;
}

/** The read that a job is waiting for, which all who want the job's result share. */
const sharedReads = new WeakMap<Job, Promise<boolean>>();

export class Work {
  readonly decoder: Decoder;
  readonly #log: ProblemLog;
  readonly #options: WorkOptions & ProblemOptions;
  #progress = -1;
  #pausedAt = performance.now();

  constructor(decoder: Decoder, log: ProblemLog, options: WorkOptions & ProblemOptions) {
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

  report(problem: Problem | undefined): void {
    if (!problem) return;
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
  async settle(job: SteppedJob, status: Status): Promise<void> {
    this.check();
    this.report(job.problem());
    this.check();
    this.advance(status === Status.Done ? 1 : job.progress());
    this.check();
    await this.wait(status === Status.Read ? this.#feed(job) : Promise.resolve(false));
  }

  async calculate<Result>(start: (traces: Traces) => Calculation): Promise<Result> {
    this.check();
    const job = this.decoder.start(start);
    try {
      for (let goesOn = true; goesOn; ) {
        goesOn = await this.wait(this.#feed(job));
        const problems: Problem[] = job.problems();
        for (const problem of problems) this.report(problem);
        this.check();
        if (goesOn) this.advance(job.progress());
        this.check();
      }
      const result = job.result();
      this.advance(1);
      return result;
    } finally {
      this.decoder.stop(job);
    }
  }

  /** Adds to the index until it covers this many events, or has worked for this long. */
  async index(events = Infinity, milliseconds = Infinity): Promise<void> {
    const deadline = performance.now() + milliseconds;
    while (!this.check().covers(events) && performance.now() < deadline) {
      await this.share(this.check(), () => true);
      this.advance(this.check().progress());
    }
    if (this.check().covers(Infinity)) endReading(this.check());
  }

  /** Answers the next request of a job that others may be driving too. Says whether it had one. */
  async share(job: Job, isOpen: () => boolean): Promise<boolean> {
    // It belongs to no one caller, so an abort does not leave the job with an open request.
    const read =
      sharedReads.get(job) ??
      feed(this.decoder, job, isOpen).finally(() => sharedReads.delete(job));
    sharedReads.set(job, read);
    return this.wait(read);
  }

  #feed(job: Job): Promise<boolean> {
    return feed(this.decoder, job, () => !this.#options.signal?.aborted);
  }

  /** Neither an abort nor closing waits for a read, which may never end. */
  async wait<Result>(read: Promise<Result>): Promise<Result> {
    const { signal } = this.#options;
    const result = await this.decoder.waits.for(signal ? untilAborted(read, signal) : read);
    if (signal && performance.now() - this.#pausedAt >= PAUSE_EVERY_MS) {
      await pause();
      this.#pausedAt = performance.now();
    }
    this.check();
    return result;
  }
}

/** Answers the job's next request, and says whether it had one. */
async function feed(decoder: Decoder, job: Job, isWanted: () => boolean): Promise<boolean> {
  const request = job.request();
  if (!request) {
    endReading(job);
    return false;
  }
  const bytes = await decoder.answer(request, decoder.filesOf(job), job);
  if (decoder.isOpen && isWanted()) job.fill(bytes);
  return true;
}
