// Telling a capture when a link's bytes came, when it was silent, and when nobody listened to it.

/** How often `tick` is to be called. A link with no bytes from one tick to the next is silent. */
export const TICK_MS = 100;
/** After a longer pause between calls, bytes may have waited while the host stood still. */
const LONGEST_PAUSE_MS = 3 * TICK_MS;

/** The times are milliseconds on a steady clock. `ctf_capture::Capture` describes each method. */
export interface LinkListener {
  mark(time: number, isSilent: boolean): void;
  arrive(time: number): void;
  stall(time: number): void;
}

export class LinkClock {
  readonly #listener: LinkListener;
  /** The last call, by the steady clock and by the date. Only the date goes on while a machine sleeps. */
  #awake = [performance.now(), Date.now()] as const;
  #marked = Number.NEGATIVE_INFINITY;
  /** A link is quiet from a tick until its next bytes, and silent if another tick comes first. */
  #flow: 'active' | 'quiet' | 'silent' = 'active';
  /** The end of a stall, for as long as the next bytes may have waited through it. */
  #resumed: number | undefined;

  constructor(listener: LinkListener) {
    this.#listener = listener;
  }

  /** Comes just before each read's bytes are pushed. */
  beforeBytes(): void {
    const { now, isLate } = this.#wake();
    if (isLate || this.#resumed !== undefined) this.#listener.stall(now);
    if (now >= this.#marked + TICK_MS) {
      this.#listener.mark(now, false);
      this.#marked = now;
    }
    this.#listener.arrive(now);
    [this.#flow, this.#resumed] = ['active', undefined];
  }

  tick(): void {
    const { now, isLate } = this.#wake();
    const resumed = this.#resumed;
    // After a stall, timers can run before the bytes that waited are read.
    const isUnsure = resumed === undefined ? isLate : now < resumed + TICK_MS;
    if (isLate) this.#resumed = now;
    if (this.#flow === 'active') this.#flow = 'quiet';
    else if (!isUnsure) {
      if (this.#flow === 'quiet') this.#listener.mark(now, true);
      [this.#flow, this.#resumed] = ['silent', isLate ? now : undefined];
    }
  }

  /** Stands for a tick while the link is not being read. */
  hold(): void {
    [this.#flow, this.#resumed] = ['active', this.#wake().now];
  }

  #wake(): { now: number; isLate: boolean } {
    const [[then, oldDate], now, date] = [this.#awake, performance.now(), Date.now()];
    this.#awake = [now, date];
    return { now, isLate: Math.max(now - then, date - oldDate) > LONGEST_PAUSE_MS };
  }
}
