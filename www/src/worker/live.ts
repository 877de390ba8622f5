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
  /** Asked for only when it is wanted, so that it is the latest. */
  #news: Promise<CaptureState> | undefined;
  #state: CaptureState | undefined;

  constructor({ live, run }: LiveSource, tell: (status: Status) => void) {
    this.#source = sourceAt(live);
    this.#tell = tell;
    this.#run = run;
    this.#cache = new BlockCache((...range) => this.#source.read(this.#run ?? 0, ...range));
  }

  /** The files, once they have changed or a while has passed. */
  async next(): Promise<Growth> {
    const tick = Promise.withResolvers<undefined>();
    const timer = this.#state && setTimeout(tick.resolve, TICK_MS);
    this.#news ??= this.#source.next();
    const news = await Promise.race([this.#news, tick.promise]).finally(() => clearTimeout(timer));
    if (news) this.#take(news);
    const { runs = [], ending = null } = this.#state ?? {};
    if (ending === 'gone') return this.watch();
    const { name: folder = '', files = [] } = runs[this.#run ?? 0] ?? {};
    const readers = files.map(({ name, size }): [string, RangeReader] => [
      `${folder}/${name}`,
      { size, read: (offset, length) => this.#read(name, size, offset, length) },
    ]);
    const isLast = ending !== null || runs.length > (this.#run ?? 0) + 1;
    return { files: Object.fromEntries(readers), isLast };
  }

  /** Goes on telling of the capture, once this run has ended. */
  async watch(): Promise<never> {
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve, TICK_MS));
      this.#take(await (this.#news ?? this.#source.next()));
    }
  }

  /** Other files only grow, but a flight recorder puts names in the middle of the metadata. */
  #read(name: string, size: number, offset: number, length: number): Promise<Uint8Array> {
    return name === 'metadata'
      ? this.#source.read(this.#run ?? 0, name, offset, length)
      : this.#cache.read(name, size, offset, length);
  }

  #take(state: CaptureState): void {
    this.#state = state;
    if (state.runs.length > 0) this.#run ??= state.runs.length - 1;
    this.#tell({ capture: { state, run: this.#run ?? 0 } });
    this.#news = undefined;
  }
}
