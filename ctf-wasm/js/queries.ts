// What the viewer can ask of a trace.

import type { Losses, Problem, Trace, TraceEvent } from './api.js';
import type { RangeReader } from './source-types.js';

type ScopeName = 'packetContext' | 'streamContext' | 'eventContext' | 'payload';

/** An event whose scopes are each a `Scope`. */
export type EventOf<Scope> = Omit<TraceEvent, ScopeName> & {
  readonly [Name in ScopeName]: Scope | undefined;
};

export type FieldText = readonly [name: string, text: string];

/** An event with its fields as text, which is cut short if it is long. */
export type Row = EventOf<readonly FieldText[]>;

/** Goes forwards through the events, in time order. */
export interface RowCursor {
  /** The number of the next event, from 0. */
  readonly position: number;
  readonly isDone: boolean;
  /** Does a bounded amount of work, and gives the events it met of those from `first` to `end`. */
  read(first: number, end: number): Promise<Row[]>;
  close(): void;
}

/** What the streams hold, as far as they have been read. */
export interface Totals {
  readonly events: number;
  readonly beginNs: bigint | undefined;
  readonly endNs: bigint | undefined;
  readonly losses: Losses;
  /** The first 100 of each kind and severity. */
  readonly problems: readonly Problem[];
  readonly unlistedProblems: number;
  /** From 0 to 1. */
  readonly progress: number;
  readonly isComplete: boolean;
}

export interface Queries {
  /** The metadata and stream files. */
  readonly files: readonly (RangeReader & { readonly path: string })[];
  /** What each trace's metadata is written in. */
  readonly dialects: readonly string[];
  readonly streamCount: number;
  rows(): RowCursor;
  /** Reads everything once, and gives the totals after each part. */
  count(): AsyncIterableIterator<Totals>;
}

/** Registered, because each entry point of the package is bundled by itself. */
export const QUERIES = Symbol.for('ctf-wasm.queries');

export function queriesOf(trace: Trace): Queries {
  return (trace as Trace & { [QUERIES](): Queries })[QUERIES]();
}
