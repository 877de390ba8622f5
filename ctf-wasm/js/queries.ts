// What the viewer can ask of a trace.

import type {
  Counts,
  Losses,
  Problem,
  Selection,
  Summary,
  Time,
  Trace,
  TraceEvent,
  WorkOptions,
} from './api.js';
import type { RangeReader } from './source-types.js';

type ScopeName = 'packetContext' | 'streamContext' | 'eventContext' | 'payload';

/** An event whose scopes are each a `Scope`. */
export type EventOf<Scope> = Omit<TraceEvent, ScopeName | 'toJSON'> & {
  readonly [Name in ScopeName]: Scope | undefined;
};

export type FieldText = readonly [name: string, text: string];

/** An event with its fields as text, which is cut short if it is long. */
export type Row = EventOf<readonly FieldText[]>;

/** What the streams hold, as far as they have been indexed. */
export interface Totals extends Omit<Summary, 'classes' | 'streams'> {
  /** From 0 to 1. */
  readonly progress: number;
  readonly isComplete: boolean;
}

/** A range of time in equal parts. */
export interface Plot extends Selection, WorkOptions {
  readonly begin: Time;
  readonly end: Time;
  readonly pixels: number;
}

export interface LossMap {
  readonly total: Losses;
  /** Those that have problems. */
  readonly pixels: readonly (readonly [pixel: number, problems: number, losses: Losses])[];
  /** Up to 1,000 of the problems. */
  readonly listed: readonly Problem[];
}

/** `count` and those for plots cover what has been indexed so far. */
export interface Queries {
  /** The metadata and stream files. */
  readonly files: readonly (RangeReader & { readonly path: string })[];
  /** What each trace's metadata is written in. */
  readonly dialects: readonly string[];
  readonly streamCount: number;
  /** Builds the index, and gives the totals now and then, and at the end. */
  index(options?: WorkOptions): AsyncIterableIterator<Totals>;
  /** The events numbered from `first` up to `end`, which is not included. */
  rows(first: number, end: number, options?: WorkOptions): Promise<Row[]>;
  count(options?: Selection & WorkOptions): Promise<Counts>;
  /** The number of events in each pixel. */
  density(plot: Plot): Promise<Float64Array>;
  /** A field's lowest and highest value in each pixel, or NaN. */
  extremes(field: string, plot: Plot): Promise<{ minima: Float64Array; maxima: Float64Array }>;
  losses(plot: Plot): Promise<LossMap>;
}

/** Registered, because each entry point of the package is bundled by itself. */
export const QUERIES = Symbol.for('ctf-wasm.queries');

export function queriesOf(trace: Trace): Queries {
  return (trace as Trace & { [QUERIES](): Queries })[QUERIES]();
}
