// Collects the rows of one class from the steps of a job.

import type { Column, Columns, Numbers, Table } from '../api/columns.js';
import type { ClassName, Fields, Value } from '../api/events.js';
import { EventReader } from '../events/event-reader.js';
import { FlatEvents } from '../events/flat-events.js';
import type { ClassShape } from '../events/shape.js';
import { readFields } from '../events/values.js';
import type { Columns as ColumnJob } from '../generated/bindings.js';
import type { Decoder } from '../jobs/decoder.js';
import { classNameOf } from './counts.js';
import { originsOf } from './event-source.js';
import { GrowingBuffer } from './growing-buffer.js';
import { ListColumn, TextColumn } from './ragged.js';

const ELEMENTS = {
  Uint8: Uint8Array,
  Int8: Int8Array,
  Uint16: Uint16Array,
  Int16: Int16Array,
  Uint32: Uint32Array,
  Int32: Int32Array,
  Float64: Float64Array,
  BigUint64: BigUint64Array,
  BigInt64: BigInt64Array,
};

const SCOPES = {
  packet_context: 'packetContext',
  stream_context: 'streamContext',
  event_context: 'eventContext',
  payload: 'payload',
} as const;

/** As `src/full/columns` writes them. */
interface Storage {
  readonly kind: 'numbers' | 'lists' | 'text' | 'blobs' | 'values';
  readonly element?: keyof typeof ELEMENTS;
}
interface Layout {
  readonly hasTimes: boolean;
  readonly hasCycles: boolean;
  readonly stream: 'Uint8' | 'Uint32';
  readonly columns: readonly [[keyof typeof SCOPES, ...string[]], Storage][];
}

interface Builder extends Storage {
  /** From the name of the scope. */
  readonly path: readonly string[];
  readonly elements: GrowingBuffer;
  readonly offsets: GrowingBuffer;
  values: Value[];
}

export class TableBuilder {
  readonly #job: ColumnJob;
  readonly #key: readonly [trace: number, eventClass: number];
  readonly #name: ClassName;
  readonly #layout: Layout;
  readonly #columns: Builder[];
  readonly #times = new GrowingBuffer();
  readonly #cycles = new GrowingBuffer();
  readonly #streams = new GrowingBuffer();
  /** In the order of `Table::part`. */
  readonly #parts: GrowingBuffer[];
  readonly #reader: EventReader<Fields>;

  constructor(decoder: Decoder, job: ColumnJob, trace: number, eventClass: number) {
    const [layout, shape] = job.layout(trace, eventClass) as [Layout, ClassShape];
    this.#job = job;
    this.#key = [trace, eventClass];
    this.#name = classNameOf(decoder, trace, eventClass);
    this.#layout = layout;
    this.#columns = layout.columns.map(([[scope, ...names], storage]) => ({
      ...storage,
      path: [SCOPES[scope], ...names],
      elements: new GrowingBuffer(),
      offsets: new GrowingBuffer(Uint32Array.BYTES_PER_ELEMENT),
      values: [],
    }));
    const typed = this.#columns.filter(({ kind }) => kind !== 'values');
    this.#parts = [
      this.#times,
      this.#cycles,
      this.#streams,
      ...typed.flatMap(({ elements, offsets }) => [elements, offsets]),
    ];
    this.#reader = new EventReader(
      originsOf(decoder, () => shape),
      readFields,
    );
  }

  /** Takes the rows of the job's last step. */
  add(progress: number): void {
    for (const [part, buffer] of this.#parts.entries()) {
      const size = this.#job.size(...this.#key, part);
      if (size > 0) this.#job.copy(...this.#key, part, buffer.append(size, progress));
    }
    const flat = this.#job.flat(...this.#key);
    const events = flat ? this.#reader.read(new FlatEvents(flat)) : [];
    for (const { path, values } of this.#columns.filter(({ kind }) => kind === 'values')) {
      for (const event of events) {
        values.push(
          (path.reduce<unknown>((outer, name) => (outer as Fields | undefined)?.[name], event) ??
            null) as Value,
        );
      }
    }
  }

  /** Gives the rows so far, and starts again. */
  take(): Table {
    const scopes: Record<string, Columns> = {};
    for (const column of this.#columns) place(scopes, column.path, finish(column));
    const { hasTimes, hasCycles, stream: element } = this.#layout;
    const stream = this.#streams.take<Table['stream']>(ELEMENTS[element]);
    return {
      ...this.#name,
      length: stream.length,
      timeNs: hasTimes ? this.#times.take(BigInt64Array) : undefined,
      cycles: hasCycles ? this.#cycles.take(BigUint64Array) : undefined,
      stream,
      packetContext: scopes.packetContext,
      streamContext: scopes.streamContext,
      eventContext: scopes.eventContext,
      payload: scopes.payload,
    };
  }
}

function finish(column: Builder): Column {
  const { kind, elements, offsets, values } = column;
  column.values = [];
  if (kind === 'values') return values;
  if (kind === 'text') return new TextColumn(elements.take(Uint8Array), offsets.take(Uint32Array));
  const numbers = elements.take<Numbers>(ELEMENTS[column.element ?? 'Uint8']);
  return kind === 'numbers' ? numbers : new ListColumn(numbers, offsets.take(Uint32Array));
}

/** Assigning would take `__proto__` for the prototype. */
function place(outer: Columns, [name = '', ...rest]: readonly string[], column: Column): void {
  if (!Object.hasOwn(outer, name)) {
    const value = rest.length > 0 ? {} : column;
    Object.defineProperty(outer, name, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
  }
  if (rest.length > 0) place(outer[name] as Columns, rest, column);
}
