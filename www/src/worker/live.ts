// One run of a capture, as a source whose files grow.

import type { RangeReader } from 'ctf-wasm';
import type { CaptureAddress, CaptureSource, CaptureState } from '../capture.js';
import { portSource } from '../device/stored-source.js';
import type { LiveSource, Status } from '../protocol.js';
import { BlockCache } from './block-cache.js';
import { servedSource } from './served-source.js';

/** Events that wait for another stream are let out by the clock. */
const TICK_MS = 250;

export interface Growth {
  readonly files: Readonly<Record<string, RangeReader>>;
  readonly isLast: boolean;
}

function sourceAt(address: CaptureAddress): CaptureSource {
  return 'url' in address ? servedSource(address.url) : portSource(address.port);
}

export class LiveRun {
  readonly #source: CaptureSource;
  readonly #tell: (status: Status) => void;
  readonly #cache: BlockCache;
  #run: number | undefined;
  /** Until then, a run that the capture lacks gives way to its newest. */
  #hasChosen = false;
  #state: CaptureState | undefined;
  /** Settled once there is a state that `next` has yet to give. */
  #news = Promise.withResolvers<void>();
  #want = () => {};

  constructor({ live, run }: LiveSource, tell: (status: Status) => void) {
    this.#source = sourceAt(live);
    this.#tell = tell;
    this.#run = run;
    this.#cache = new BlockCache((...range) => this.#source.read(this.#run ?? 0, ...range));
    this.#listen().catch((cause) => this.#news.reject(cause));
  }

  /** The files, once they have changed or a while has passed. */
  async next(): Promise<Growth> {
    const timer = this.#state && setTimeout(this.#news.resolve, TICK_MS);
    this.#want();
    await this.#news.promise.finally(() => clearTimeout(timer));
    this.#news = Promise.withResolvers();
    const { runs = [], ending = null } = this.#state ?? {};
    const { name: folder = '', files = [] } = runs[this.#run ?? 0] ?? {};
    const readers = files.map(({ name, size }): [string, RangeReader] => [
      `${folder}/${name}`,
      { size, read: (offset, length) => this.#read(name, size, offset, length) },
    ]);
    const isLast = ending !== null || runs.length > (this.#run ?? 0) + 1;
    return { files: Object.fromEntries(readers), isLast };
  }

  /**
   * It asks when a state is wanted, so that it is the latest. It also asks now and then, so that the
   * page hears of the capture while a read hangs, and after this run has ended.
   */
  async #listen(): Promise<never> {
    for (;;) {
      const state = await this.#source.next();
      const newest = state.runs.length - 1;
      this.#state = state;
      if (newest >= 0 && !state.runs[this.#run ?? -1] && !this.#hasChosen) this.#run = newest;
      this.#hasChosen ||= newest >= 0;
      this.#tell({ capture: { state, run: this.#run ?? 0 } });
      this.#news.resolve();
      await new Promise<void>((resolve) => {
        this.#want = resolve;
        setTimeout(resolve, TICK_MS);
      });
    }
  }

  /** Other files only grow, but a flight recorder puts names in the middle of the metadata. */
  #read(name: string, size: number, offset: number, length: number): Promise<Uint8Array> {
    return name === 'metadata'
      ? this.#source.read(this.#run ?? 0, name, offset, length)
      : this.#cache.read(name, size, offset, length);
  }
}
