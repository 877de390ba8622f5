// Takes events from the decoder, a tape at a time.

import type { EventOptions, Fields } from './api.js';
import { type Conditions, chosen } from './conditions.js';
import type { Decoder } from './decoder.js';
import { EventReader, type Origin, type ScopeReader, type TraceEvent } from './event-reader.js';
import { withFilterErrors } from './filter-error.js';
import type { Cursor } from './generated/bindings.js';
import type { Namer } from './shape.js';
import { Status } from './status.js';
import { Tape } from './tape.js';
import { readFields } from './values.js';
import type { Work } from './work.js';

export type Order = NonNullable<EventOptions['order']>;

const ALL = 2 ** 32 - 1;

/** Gives the origin of each stream. `shape` tells how a class of a trace lies on the tapes. */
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
  /** Of the last step, until what it left has been dealt with. */
  #status: Status | undefined;
  #tape: Tape | undefined;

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
      chosen(conditions, (traces, choice) => traces.cursor(order, choice, keepsMarks)),
    );
  }

  /** Once it has given all, goes on to where a growing trace has settled. */
  follow(conditions: Conditions): void {
    const { decoder } = this.#work;
    if (this.#contents !== decoder.contents)
      [this.#reader, this.#contents] = [this.#newReader(), decoder.contents];
    withFilterErrors(() =>
      chosen(conditions, (traces, choice) => this.#job.follow(traces, choice))(this.#work.check()),
    );
    decoder.renew(this.#job);
    this.#status = undefined;
  }

  /** The next events, of which there is at least one, until there are no more. */
  async read(most = ALL): Promise<TraceEvent<Scope>[] | undefined> {
    return (await this.refill(most)) ? this.takeAll() : undefined;
  }

  /** Puts the next events in hand, unless there are no more. */
  async refill(most = ALL): Promise<boolean> {
    do {
      if (this.#status !== undefined) await this.#work.settle(this.#job, this.#status);
      if (this.#status === Status.Done) return false;
      this.#work.check();
      this.#status = this.#job.step(most);
      this.#tape = new Tape(this.#job.tape(this.#tape?.room));
    } while (this.#tape.isAtEnd);
    return true;
  }

  /** Passes over this many events without reading their fields. */
  async skip(count: number): Promise<void> {
    for (let left = count; left > 0 && this.#status !== Status.Done; ) {
      this.#status = this.#job.skip(left);
      left -= this.#job.skipped();
      await this.#work.settle(this.#job, this.#status);
      if (this.#status !== Status.Done) this.#status = undefined;
    }
  }

  /** The next event in hand. It is made only now, so that it is in the cache and dies young. */
  take(): TraceEvent<Scope> | undefined {
    return this.#tape?.isAtEnd === false ? this.#reader.next(this.#tape) : undefined;
  }

  takeAll(): TraceEvent<Scope>[] {
    return this.#tape ? this.#reader.read(this.#tape) : [];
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

export async function readNumbered(
  work: Work,
  number: number,
): Promise<TraceEvent<Fields> | undefined> {
  const from = await markOfNumber(work, number);
  const source = new EventSource(work.quietly, 'time', { from }, readFields);
  try {
    return (await source.read(1))?.[0];
  } finally {
    source.close();
  }
}

export async function markOfNumber(work: Work, number: number): Promise<string> {
  if (!Number.isSafeInteger(number) || number < 0)
    throw new RangeError(`${number} is not the number of an event`);
  await work.index(number);
  return work.quietly.calculate((traces) => traces.seek(number));
}
