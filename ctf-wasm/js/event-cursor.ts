// Takes events from the decoder, a tape at a time.

import type { Problem } from './api.js';
import type { Decoder } from './decoder.js';
import { type Cursor, Status } from './generated/bindings.js';
import type { EventOf } from './queries.js';
import type { LabelSets, Shape } from './shape.js';
import { type Read, Tape } from './tape.js';

/** Decides what a scope's fields are turned into. */
type ScopeReader<Scope> = (shape: Shape, labelSets: LabelSets) => Read<Scope>;

interface ClassReader<Scope> {
  readonly id: bigint;
  readonly name: string | undefined;
  readonly packetContext: Read<Scope> | undefined;
  readonly streamContext: Read<Scope> | undefined;
  readonly eventContext: Read<Scope> | undefined;
  readonly payload: Read<Scope> | undefined;
}

interface StreamState<Scope> {
  readonly name: string;
  readonly trace: number;
  /** Shared by the streams of a trace, and filled as classes turn up. */
  readonly classes: Map<number, ClassReader<Scope>>;
  packetContext: Scope | undefined;
}

/** `Extent` in `src/tape.rs`. */
const Extent = { nothing: 0, body: 1, packetAndBody: 2 } as const;

export class EventCursor<Scope> {
  readonly #decoder: Decoder;
  readonly #cursor: Cursor;
  readonly #scopeReader: ScopeReader<Scope>;
  readonly #streams: StreamState<Scope>[];
  #status = Status.Ready;
  /** The number of the next event, from 0. */
  position = 0;
  /** The problem that follows the events of the last `read`. */
  problem: Problem | undefined;

  constructor(decoder: Decoder, scopeReader: ScopeReader<Scope>) {
    this.#decoder = decoder;
    this.#cursor = decoder.start((traces) => traces.cursor());
    this.#scopeReader = scopeReader;
    const classes = decoder.contents.traces.map(() => new Map<number, ClassReader<Scope>>());
    this.#streams = decoder.contents.streams.map(({ name, trace }) => ({
      name,
      trace,
      classes: classes[trace] ?? new Map(),
      packetContext: undefined,
    }));
  }

  get isDone(): boolean {
    return this.#status === Status.Done;
  }

  /** Does a bounded amount of work, and gives the events it met of those from `first` to `end`. */
  async read(first: number, end: number): Promise<EventOf<Scope>[]> {
    if (this.#status === Status.Read) await this.#decoder.feed(this.#cursor);
    this.#decoder.assertOpen();
    this.#status = this.#cursor.step(first, end);
    this.position = this.#cursor.position();
    this.problem = this.#cursor.problem();
    const tape = new Tape(this.#cursor);
    const events = [];
    while (!tape.isAtEnd) events.push(this.#readEvent(tape));
    return events;
  }

  close(): void {
    this.#decoder.stop(this.#cursor);
  }

  #readEvent(tape: Tape): EventOf<Scope> {
    const stream = this.#streams[tape.number()] as StreamState<Scope>;
    const classIndex = tape.number();
    const reader = stream.classes.get(classIndex) ?? this.#addClass(stream, classIndex);
    const timeWords = tape.number();
    const timeNs = timeWords > 0 ? tape.wide(timeWords) : undefined;
    const cycles = timeWords > 0 ? tape.unsigned() : undefined;
    const extent = tape.number();
    if (extent === Extent.packetAndBody) stream.packetContext = reader.packetContext?.(tape);
    const hasFields = extent !== Extent.nothing;
    return {
      timeNs,
      cycles,
      stream: stream.name,
      id: reader.id,
      name: reader.name,
      packetContext: hasFields ? stream.packetContext : undefined,
      streamContext: hasFields ? reader.streamContext?.(tape) : undefined,
      eventContext: hasFields ? reader.eventContext?.(tape) : undefined,
      payload: hasFields ? reader.payload?.(tape) : undefined,
    };
  }

  #addClass(stream: StreamState<Scope>, index: number): ClassReader<Scope> {
    const shape = this.#decoder.shape(stream.trace, index);
    const scope = (root?: Shape) => root && this.#scopeReader(root, shape.labelSets);
    const reader = {
      id: shape.id,
      name: shape.name,
      packetContext: scope(shape.packetContext),
      streamContext: scope(shape.streamContext),
      eventContext: scope(shape.eventContext),
      payload: scope(shape.payload),
    };
    stream.classes.set(index, reader);
    return reader;
  }
}
