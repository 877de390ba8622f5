// One call of the API: the reads of its jobs, its signal, its progress and its problems.

import type { Problem, ProblemOptions, WorkOptions } from './api.js';
import type { Decoder } from './decoder.js';
import type { Calculation, Traces } from './generated/bindings.js';
import { answer, endReading, type Job } from './job.js';
import { pause } from './pause.js';
import type { ProblemLog } from './problem-log.js';
import { Status } from './status.js';
import { TraceError } from './trace-error.js';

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

  /** Deals with what the job's last step left besides events. */
  async settle(job: SteppedJob, status: Status): Promise<void> {
    this.check();
    this.report(job.problem());
    this.check();
    this.advance(status === Status.Done ? 1 : job.progress());
    this.check();
    await this.#wait(status === Status.Read ? this.#feed(job) : undefined);
  }

  async calculate<Result>(start: (traces: Traces) => Calculation): Promise<Result> {
    this.check();
    const job = this.decoder.start(start);
    try {
      while (await this.#wait(this.#feed(job))) this.advance(job.progress());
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
    return (await this.#wait(read)) === true;
  }

  #feed(job: Job): Promise<boolean> {
    return feed(this.decoder, job, () => !this.#options.signal?.aborted);
  }

  /** An abort does not wait for a read, which may never end. */
  async #wait<Result>(read: Promise<Result> | undefined): Promise<Result | undefined> {
    const { signal } = this.#options;
    const result = await (signal && read ? untilAborted(read, signal) : read);
    if (signal && performance.now() - this.#pausedAt >= PAUSE_EVERY_MS) {
      await pause();
      this.#pausedAt = performance.now();
    }
    this.check();
    return result;
  }
}

export function reportTo({ onProblem, strict }: ProblemOptions, problem: Problem): void {
  onProblem?.(problem);
  if (strict && problem.severity === 'error') throw new TraceError(problem);
}

/** Answers the job's next request, and says whether it had one. */
async function feed(decoder: Decoder, job: Job, isWanted: () => boolean): Promise<boolean> {
  const request = job.request();
  if (!request) {
    endReading(job);
    return false;
  }
  const bytes = await answer(request, decoder.filesOf(job), job);
  if (decoder.isOpen && isWanted()) job.fill(bytes);
  return true;
}

function untilAborted<Result>(read: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    read.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
