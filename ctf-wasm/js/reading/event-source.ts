// Takes events from the decoder, a batch at a time.

import type { EventOptions } from '../api/events.js';
import { withFilterErrors } from '../api/filter-error.js';
import {
  type DecodedEvent,
  EventReader,
  type Origin,
  type ScopeReader,
} from '../events/event-reader.js';
import { FlatEvents } from '../events/flat-events.js';
import type { Namer } from '../events/shape.js';
import type { Cursor, Step } from '../generated/bindings.js';
import { type Conditions, chosen } from '../jobs/conditions.js';
import type { Decoder } from '../jobs/decoder.js';
import type { Work } from '../jobs/work.js';

export type Order = NonNullable<EventOptions['order']>;

const ALL = 2 ** 32 - 1;

/** Gives the origin of each stream. `shape` tells how a class of a trace lies in the batchs. */
export function originsOf(
  { contents }: Decoder,
  shape: (trace: number, eventClass: number) => ReturnType<Origin['classes']['shape']>,
): (stream: number) => Origin {
  const traces = new Map<number, Origin['classes']>();
  return (stream) => {
    const { name = '', trace = 0 } = contents.streams[stream] ?? {};
    const classes = traces.get(trace) ?? { shape: (eventClass) => shape(trace, eventClass) };
    traces.set(trace, classes);
    return { name, trace: contents.traces[trace]?.path ?? '', classes };
  };
}

export class EventSource<Scope> {
  readonly #work: Work;
  readonly #job: Cursor;
  readonly #scopeReader: ScopeReader<Scope>;
  #reader: EventReader<Scope>;
  #contents: Decoder['contents'];
  /** The status of the last step, until its request or its problem has been dealt with. */
  #step: Step | undefined;
  #flat: FlatEvents | undefined;

  constructor(
    work: Work,
    order: Order,
    conditions: Conditions,
    scopeReader: ScopeReader<Scope>,
    keepsMarks = false,
  ) {
    const { decoder } = work;
    this.#work = work;
    this.#scopeReader = scopeReader;
    [this.#reader, this.#contents] = [this.#newReader(), decoder.contents];
    this.#job = decoder.start(
      chosen(conditions, (traces, selection) => traces.cursor(order, selection, keepsMarks)),
    );
  }

  /** After its last event, goes on to where a growing trace has settled. */
  follow(conditions: Conditions): void {
    const { decoder } = this.#work;
    if (this.#contents !== decoder.contents)
      [this.#reader, this.#contents] = [this.#newReader(), decoder.contents];
    withFilterErrors(() =>
      chosen(conditions, (traces, selection) => this.#job.follow(traces, selection))(
        this.#work.check(),
      ),
    );
    decoder.renew(this.#job);
    this.#step = undefined;
  }

  /** The next events, of which there is at least one, until there are no more. */
  async read(most = ALL): Promise<DecodedEvent<Scope>[] | undefined> {
    return (await this.refill(most)) ? this.takeAll() : undefined;
  }

  /** Fetches the next batch. Returns false if there are no more events. */
  async refill(most = ALL): Promise<boolean> {
    do {
      if (this.#step !== undefined) await this.#work.settle(this.#job, this.#step);
      if (this.#step === false) return false;
      this.#work.check();
      this.#step = this.#job.step(most);
      this.#flat = new FlatEvents(this.#job.flat(this.#flat?.room));
    } while (this.#flat.isAtEnd);
    return true;
  }

  /** Passes over this many events without reading their fields. */
  async skip(count: number): Promise<void> {
    for (let left = count; left > 0 && this.#step !== false; ) {
      this.#step = this.#job.skip(left);
      left -= this.#job.skipped();
      await this.#work.settle(this.#job, this.#step);
      if (this.#step !== false) this.#step = undefined;
    }
  }

  /** The next event of the batch. It is made only now, so that it is in the cache and dies young. */
  take(): DecodedEvent<Scope> | undefined {
    return this.#flat?.isAtEnd === false ? this.#reader.next(this.#flat) : undefined;
  }

  takeAll(): DecodedEvent<Scope>[] {
    return this.#flat ? this.#reader.read(this.#flat) : [];
  }

  /** The place before each event of the last `read`. */
  marks(): string[] {
    return this.#job.marks();
  }

  close(): void {
    this.#work.decoder.stop(this.#job);
  }

  #newReader(): EventReader<Scope> {
    const work = this.#work;
    const origins = originsOf(work.decoder, (trace, eventClass) => {
      const shape = work.check().shape(trace, eventClass);
      if (!work.decoder.hasNames) return shape;
      const namer: Namer = (field, value) =>
        value < 0 || value >= 2 ** 64
          ? undefined
          : work.check().nameInField(trace, field, BigInt(value));
      return { ...shape, namer };
    });
    return new EventReader(origins, this.#scopeReader);
  }
}

export async function markOfNumber(work: Work, number: number): Promise<string> {
  if (!Number.isSafeInteger(number) || number < 0)
    throw new RangeError(`${number} is not the number of an event`);
  await work.index(number);
  return work.quietly.calculate((traces) => traces.seek(number));
}
