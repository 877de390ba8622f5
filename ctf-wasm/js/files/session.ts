// What the files of one source share, from the start of opening until the trace is closed.

import type { Problem } from '../api/events.js';
import type { FetchInit, OpenOptions } from '../api/sources.js';
import { concurrencyLimit } from '../async/turns.js';
import { Scratch, type Store } from './scratch.js';

/** As many requests as a browser makes to one server. */
const REQUESTS_AT_ONCE = 6;
/** The share of the progress of opening that aligning gets, if all events must be read for `align`. */
const ALIGNING_SHARE = 0.5;

export class Session {
  readonly scratch: Scratch;
  /** Limits the requests that are open at once. */
  readonly inTurn = concurrencyLimit(REQUESTS_AT_ONCE);
  /** By their subjects, so that each is given once. */
  readonly warnings = new Map<string, Problem>();
  /** The bytes of the downloads so far, and those that their servers announced. */
  readonly downloads = { done: 0, total: 0 };
  readonly #options: OpenOptions;
  readonly #closing = new AbortController();
  readonly #aligningShare: number;
  #progress = 0;
  #told = 0;

  constructor(createStore: () => Promise<Store>, options: OpenOptions) {
    this.scratch = new Scratch(createStore);
    this.#options = options;
    this.#aligningShare = options.align?.length ? ALIGNING_SHARE : 0;
  }

  /** Whether arrival times are worth a request that may fail. */
  get isAnchoring(): boolean {
    return this.#options.anchor === true;
  }

  /** Aborted by `close`. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  get progress(): number {
    return this.#progress;
  }

  /** The progress of downloading and unpacking. It never goes back, though more work may come to light. */
  set progress(fraction: number) {
    if (fraction > this.#progress) this.#progress = fraction;
    this.#tell(this.#progress * (1 - this.#aligningShare));
  }

  tellAligned(fraction: number): void {
    this.#tell(1 - this.#aligningShare * (1 - fraction));
  }

  #tell(fraction: number): void {
    if (!(fraction > this.#told) || this.signal.aborted) return;
    this.#told = fraction;
    try {
      this.#options.onProgress?.(fraction);
    } catch (cause) {
      this.close(cause);
    }
  }

  fetch(url: string, init: FetchInit): Promise<Response> {
    // A browser's own `fetch` refuses to be called as a method.
    const send = this.#options.fetch ?? fetch;
    return send(url, init);
  }

  close(reason: unknown = new Error('the trace is closed')): void {
    this.#closing.abort(reason);
    this.scratch.close();
  }
}
