// A job that is advanced a while at a time, by whoever needs more of it.

import type { WorkOptions } from '../api/events.js';
import type { Traces } from '../generated/bindings.js';
import type { Decoder } from '../jobs/decoder.js';
import type { PlainJob } from '../jobs/job.js';
import type { Work } from '../jobs/work.js';
import type { Pending } from './pending-types.js';

export type StartWork = (options: WorkOptions) => Work;

interface Follower extends PlainJob {
  follow(traces: Traces): void;
  isDisordered(): boolean;
  free(): void;
}

export class PendingJob<Started extends Follower> implements Pending {
  protected readonly startWork: StartWork;
  readonly #decoder: Decoder;
  #job: Started | undefined;
  readonly #contents: Decoder['contents'];
  #settlements: number | undefined;
  #isFinished = false;

  constructor(startWork: StartWork, start: (traces: Traces) => Started) {
    this.startWork = startWork;
    this.#decoder = startWork({}).decoder;
    this.#job = this.#decoder.start(start);
    this.#contents = this.#decoder.contents;
    this.#goOn();
  }

  protected get job(): Started {
    this.#decoder.assertOpen();
    if (!this.#job) throw new Error('it is closed');
    return this.#job;
  }

  get isFinished(): boolean {
    return this.#isFinished;
  }

  get progress(): number {
    return this.#isFinished ? 1 : this.job.progress();
  }

  get isOutdated(): boolean {
    return this.#contents !== this.#decoder.contents;
  }

  get isDisordered(): boolean {
    return this.job.isDisordered();
  }

  follow(): boolean {
    return this.#isFinished && !this.isOutdated && this.#goOn();
  }

  advance(milliseconds = Infinity, options: WorkOptions = {}): Promise<void> {
    const deadline = performance.now() + milliseconds;
    return this.advanceUntil(() => performance.now() >= deadline, options);
  }

  close(): void {
    if (this.#job) this.#decoder.stop(this.#job);
    this.#job = undefined;
  }

  #goOn(): boolean {
    if (this.#settlements === this.#decoder.settlements) return false;
    [this.#settlements, this.#isFinished] = [this.#decoder.settlements, false];
    this.job.follow(this.#decoder.assertOpen());
    return true;
  }

  protected async advanceUntil(isEnough: () => boolean, options: WorkOptions): Promise<void> {
    const work = this.startWork(options);
    while (!this.#isFinished && !isEnough()) {
      if (!(await work.share(this.job, () => this.#job !== undefined))) this.#isFinished = true;
      work.advance(this.progress);
    }
  }
}
