// Makes events of their flat form.

import type { Json, TraceEvent } from '../api/events.js';
import { toJSON } from '../api/json.js';
import type { FlatEvents, Read } from './flat-events.js';
import type { ClassShape, LabelSets, Namer, Shape } from './shape.js';

type ScopeName = 'packetContext' | 'streamContext' | 'eventContext' | 'payload';

/** An event whose scopes are each a `Scope`. */
export type EventOf<Scope> = Omit<TraceEvent, ScopeName | 'toJSON'> & {
  readonly [Name in ScopeName]: Scope | undefined;
};

/** Decides what a scope's fields are turned into. */
export type ScopeReader<Scope> = (shape: Shape, labelSets: LabelSets, namer?: Namer) => Read<Scope>;

/** Where the events of a stream are from. */
export interface Origin {
  readonly name: string;
  readonly trace: string;
  /** The same object for the streams of one trace. */
  readonly classes: { shape(eventClass: number): ClassShape };
}

interface ClassReader<Scope> {
  readonly id: bigint;
  readonly name: string | undefined;
  readonly packetContext: Read<Scope> | undefined;
  readonly streamContext: Read<Scope> | undefined;
  readonly eventContext: Read<Scope> | undefined;
  readonly payload: Read<Scope> | undefined;
  readonly hasMessage: boolean;
}

interface StreamState<Scope> extends Origin {
  /** Shared by the streams of a trace, and filled as classes turn up. */
  readonly readers: ClassReader<Scope>[];
  packetContext: Scope | undefined;
}

/** `Extent` in `src/flat_events.rs`. */
const Extent = { nothing: 0, body: 1, packetAndBody: 2 } as const;

export class DecodedEvent<Scope> implements EventOf<Scope> {
  // Declared only, since defining each as undefined first would make events slower.
  declare readonly timeNs: bigint | undefined;
  declare readonly cycles: bigint | undefined;
  declare readonly trace: string;
  declare readonly stream: string;
  declare readonly id: bigint;
  declare readonly name: string | undefined;
  declare readonly packetContext: Scope | undefined;
  declare readonly streamContext: Scope | undefined;
  declare readonly eventContext: Scope | undefined;
  declare readonly payload: Scope | undefined;
  declare readonly message?: string;

  constructor(flat: FlatEvents, stream: StreamState<Scope>, reader: ClassReader<Scope>) {
    const timeWords = flat.number();
    this.timeNs = timeWords > 0 ? flat.wide(timeWords) : undefined;
    this.cycles = timeWords > 0 ? flat.unsigned() : undefined;
    this.trace = stream.trace;
    this.stream = stream.name;
    this.id = reader.id;
    this.name = reader.name;
    const extent = flat.number();
    if (extent === Extent.packetAndBody) stream.packetContext = reader.packetContext?.(flat);
    const hasFields = extent !== Extent.nothing;
    this.packetContext = hasFields ? stream.packetContext : undefined;
    this.streamContext = hasFields ? reader.streamContext?.(flat) : undefined;
    this.eventContext = hasFields ? reader.eventContext?.(flat) : undefined;
    this.payload = hasFields ? reader.payload?.(flat) : undefined;
    if (reader.hasMessage && hasFields) this.message = flat.text();
  }

  toJSON(): { readonly [name: string]: Json } {
    return toJSON(this) as { readonly [name: string]: Json };
  }
}

export class EventReader<Scope> {
  readonly #originOf: (stream: number) => Origin;
  readonly #scopeReader: ScopeReader<Scope>;
  readonly #streams: StreamState<Scope>[] = [];
  readonly #readers = new Map<object, ClassReader<Scope>[]>();

  constructor(originOf: (stream: number) => Origin, scopeReader: ScopeReader<Scope>) {
    this.#originOf = originOf;
    this.#scopeReader = scopeReader;
  }

  /** Appends those of `flat` to `events`. */
  read(flat: FlatEvents, events: DecodedEvent<Scope>[] = []): DecodedEvent<Scope>[] {
    while (!flat.isAtEnd) events.push(this.next(flat));
    return events;
  }

  next(flat: FlatEvents): DecodedEvent<Scope> {
    const streamIndex = flat.number() | 0;
    const stream = this.#streams[streamIndex] ?? this.#addStream(streamIndex);
    const classIndex = flat.number() | 0;
    const reader = stream.readers[classIndex] ?? this.#addClass(stream, classIndex);
    return new DecodedEvent(flat, stream, reader);
  }

  #addStream(index: number): StreamState<Scope> {
    const { name, trace, classes } = this.#originOf(index);
    const readers = this.#readers.get(classes) ?? [];
    const stream = { name, trace, classes, readers, packetContext: undefined };
    this.#readers.set(classes, readers);
    this.#streams[index] = stream;
    return stream;
  }

  #addClass(stream: StreamState<Scope>, index: number): ClassReader<Scope> {
    const shape = stream.classes.shape(index);
    const scope = (root?: Shape) => root && this.#scopeReader(root, shape.labelSets, shape.namer);
    const reader = {
      id: shape.id,
      name: shape.name,
      packetContext: scope(shape.packetContext),
      streamContext: scope(shape.streamContext),
      eventContext: scope(shape.eventContext),
      payload: scope(shape.payload),
      hasMessage: shape.hasMessage === true,
    };
    stream.readers[index] = reader;
    return reader;
  }
}
