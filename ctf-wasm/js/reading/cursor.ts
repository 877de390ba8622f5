// Stepping through events in both directions.

import { DISPOSE } from '../api/closable.js';
import type { Cursor, Fields, TraceEvent } from '../api/events.js';
import { concurrencyLimit } from '../async/turns.js';
import { PendingCalls } from '../async/waits.js';
import { readFields } from '../events/values.js';
import { isFailedRead } from '../files/failed-read.js';
import type { Conditions } from '../jobs/conditions.js';
import type { Work } from '../jobs/work.js';
import { bindings } from '../wasm/load.js';
import { countEvents } from './counts.js';
import { EventSource } from './event-source.js';

const EVENTS_AT_ONCE = 256;
/** The events that are kept on each side, so that turning round needs no seek. */
const KEPT_EVENTS = 4096;
const CLOSED = 'the cursor is closed';

interface Entry {
  readonly event: TraceEvent;
  readonly mark: string;
}

interface Side {
  /** The nearest is the last. */
  entries: Entry[];
  /** Reads on from the furthest entry. */
  source?: EventSource<Fields> | undefined;
}

/** The decoder holds on to every job, so one whose cursor is dropped has to be ended. */
const abandoned = new FinalizationRegistry(empty);

export class SteppingCursor implements Cursor {
  readonly #work: Work;
  readonly #conditions: Conditions;
  readonly #inTurn = concurrencyLimit(1);
  readonly #waits = new PendingCalls();
  readonly #ahead: Side = { entries: [] };
  readonly #behind: Side = { entries: [] };
  /** It is at this mark or, after a step forwards, just past the event of this mark. */
  #mark: string;
  #isPast = false;
  #isClosed = false;

  constructor(work: Work, conditions: Conditions, mark: string) {
    this.#work = work;
    this.#conditions = conditions;
    this.#mark = mark;
    abandoned.register(this, [this.#ahead, this.#behind]);
  }

  next(): Promise<TraceEvent | undefined> {
    return this.#call(() => this.#step(this.#ahead, this.#behind));
  }

  previous(): Promise<TraceEvent | undefined> {
    return this.#call(() => this.#step(this.#behind, this.#ahead));
  }

  position(): Promise<number> {
    return this.#call(
      async () => (await countEvents(this.#work.quietly, { until: this.#place() })).events,
    );
  }

  async *[Symbol.asyncIterator](): AsyncIterator<TraceEvent> {
    try {
      for (let event = await this.next(); event; event = await this.next()) yield event;
    } finally {
      this.#release();
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#waits.end(new Error(CLOSED));
    this.#release();
  }

  [DISPOSE](): void {
    this.close();
  }

  /** Frees what it has read. Another step would start again from its place. */
  #release(): void {
    // A step may be waiting for a read, and still needs its job.
    void this.#inTurn(async () => empty([this.#ahead, this.#behind]));
  }

  #call<Result>(work: () => Promise<Result>): Promise<Result> {
    const ifOpen = () => (this.#isClosed ? Promise.reject(new Error(CLOSED)) : work());
    return this.#waits.for(this.#inTurn(ifOpen));
  }

  async #step(from: Side, to: Side): Promise<TraceEvent | undefined> {
    this.#work.check();
    if (from.entries.length === 0) await this.#refill(from);
    const entry = from.entries.pop();
    if (!entry) return undefined;
    [this.#mark, this.#isPast] = [entry.mark, from === this.#ahead];
    if (to.entries.push(entry) > 2 * KEPT_EVENTS) shorten(to, KEPT_EVENTS);
    return entry.event;
  }

  async #refill(side: Side): Promise<void> {
    const [order, bound] =
      side === this.#ahead ? (['time', 'from'] as const) : (['reverse', 'until'] as const);
    const conditions = { ...this.#conditions, [bound]: this.#place() };
    side.source ??= new EventSource(this.#work, order, conditions, readFields, true);
    const reading = side.source.read(EVENTS_AT_ONCE).catch((cause) => {
      // The next step starts again from where the cursor is.
      if (isFailedRead(cause)) shorten(side, 0);
      throw cause;
    });
    const events = (await reading) ?? [];
    const marks = side.source.marks();
    side.entries = events
      .map((event, index) => ({ event, mark: marks[index] as string }))
      .reverse();
  }

  #place(): string {
    return this.#isPast ? bindings().markAfter(this.#mark) : this.#mark;
  }
}

function empty(sides: readonly Side[]): void {
  for (const side of sides) shorten(side, 0);
}

function shorten(side: Side, kept: number): void {
  side.entries = side.entries.slice(side.entries.length - kept);
  side.source?.close();
  side.source = undefined;
}
