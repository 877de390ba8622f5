// Events as typed arrays.

import type { ClassName, EventOptions, Value } from './events.js';

export interface ColumnOptions extends EventOptions {
  /** Only the fields at or under these paths, such as `len` or `payload.frame`. */
  readonly fields?: readonly string[] | undefined;
  /** Whether tables have `cycles` as well as `timeNs`. */
  readonly cycles?: boolean | undefined;
}

/** The events of one class. Each column has a row for each. */
export interface Table extends ClassName {
  readonly length: number;
  readonly timeNs: BigInt64Array | undefined;
  readonly cycles: BigUint64Array | undefined;
  /** Indexes in `Trace.streams`. */
  readonly stream: Uint8Array | Uint32Array;
  readonly packetContext: Columns | undefined;
  readonly streamContext: Columns | undefined;
  readonly eventContext: Columns | undefined;
  readonly payload: Columns | undefined;
}

/** The members of a structure. */
export interface Columns {
  readonly [name: string]: Column;
}

/** What fits no typed array is a plain array of the values that an event would have. */
export type Column =
  Numbers | Ragged<string, Uint8Array> | Ragged<Numbers> | Columns | readonly Value[];

/** The narrowest that holds the declared width. Enumerations are their numbers, and booleans 0 or 1. */
export type Numbers =
  | Uint8Array
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | Float64Array
  | BigUint64Array
  | BigInt64Array;

/** Strings (as UTF-8), blobs or arrays of numbers, laid out as in Apache Arrow. */
export interface Ragged<Row, Values extends Numbers = Numbers> extends Iterable<Row> {
  readonly length: number;
  /** Those of all rows, joined. */
  readonly values: Values;
  /** Where each row starts in `values`, and then where the last ends. */
  readonly offsets: Uint32Array;
  at(row: number): Row | undefined;
}
