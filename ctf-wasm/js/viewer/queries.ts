// What the viewer can ask of a trace.

import type {
  Counts,
  Losses,
  Problem,
  Selection,
  Summary,
  Time,
  WorkOptions,
} from '../api/events.js';
import type { Diagnosis } from '../api/findings.js';
import type { MetadataText } from '../api/metadata-texts.js';
import type { RangeReader } from '../api/sources.js';
import type { Trace } from '../api/trace.js';
import type { EventOf } from '../events/event-reader.js';
import type { BackgroundOptions } from '../jobs/background.js';
import type { OrderScan, ScanOrder } from '../jobs/scan-order.js';
import type { Anatomy, Unfolding } from './anatomy-types.js';
import type { Analysis } from './lane-types.js';
import type { Pending } from './pending-types.js';

/** A structure has its members too. */
export type FieldText = readonly [name: string, text: string, members?: readonly FieldText[]];

/** An event with its fields as text, which is cut short if it is long. */
export type Row = EventOf<readonly FieldText[]> & { readonly mark: Mark };

/** The place just before an event, or between two. It holds while the traces have the same files. */
export type Mark = string;

/** Events between two places. */
export interface MarkRange {
  readonly from?: Mark | undefined;
  readonly until?: Mark | undefined;
  readonly filter?: string | undefined;
  readonly order?: 'time' | 'reverse' | undefined;
  /** Whether no text of the rows is to be cut short. */
  readonly isWhole?: boolean | undefined;
}

/** A field as a filter names it, and its known values as a filter writes them. */
export interface FilterField {
  readonly path: string;
  readonly values: readonly string[];
}

/** The events that a filter takes, numbered from 0. Its methods advance it as far as they need. */
export interface Matches extends Pending {
  /** Those found so far. */
  readonly count: number;
  /** From `first` up to `end`, as far as they have been found once `first` has. */
  rows(first: number, end: number, options?: WorkOptions): Promise<Row[]>;
  countBefore(mark: Mark, options?: WorkOptions): Promise<number>;
}

/** What the streams hold, as far as they have been indexed. */
export interface Totals extends Omit<Summary, 'classes' | 'streams'> {
  /** From 0 to 1. */
  readonly progress: number;
  readonly isComplete: boolean;
  /** Of the files. */
  readonly bytes: number;
  /** The first and the last time of each trace that has any. */
  readonly traces: readonly TraceTimes[];
}

export interface TraceTimes {
  readonly path: string;
  readonly beginNs: bigint;
  readonly endNs: bigint;
}

/** How far a stream has come. */
export interface StreamReach {
  readonly name: string;
  /** The latest time among its events. */
  readonly reachedNs: bigint;
}

/** A range of time in equal parts. */
export interface Plot extends Selection, WorkOptions {
  readonly begin: Time;
  readonly end: Time;
  readonly pixels: number;
}

export interface LossMap {
  readonly total: Losses;
  /** The pixels that have problems. */
  readonly pixels: readonly (readonly [pixel: number, problems: number, losses: Losses])[];
  /** Up to 1,000 of the problems. */
  readonly listed: readonly Problem[];
}

/** `count` and those for plots cover what has been indexed so far, or all of a trace that has settled. */
export interface Queries {
  /** The metadata, the streams and any arrival times. */
  readonly files: readonly (RangeReader & { readonly path: string })[];
  readonly bytes: number;
  /** The problems that opening found. */
  readonly problems: readonly Problem[];
  /** A warning, if a capture's later runs are not among the traces. */
  readonly leftOutRuns: Problem | undefined;
  /** What each trace's metadata is written in. */
  readonly dialects: readonly string[];
  /** The folder of each trace. */
  readonly paths: readonly string[];
  readonly streamCount: number;
  /** The number that marks give each stream, in the order of their names. */
  readonly streamsByName: readonly number[];
  /** The clock of all events, unless there are several or a drift has been mended. */
  readonly clock: { readonly frequency: bigint; readonly offsetNs: bigint } | undefined;
  readonly hasDrift: boolean;
  readonly isIndexed: boolean;
  /** Goes on with the files as they are now. Says whether they have other streams or classes. */
  grow(files: Readonly<Record<string, RangeReader>>, isLast: boolean): Promise<boolean>;
  /** Once what it has grown by is indexed, lets matches and analyses follow. */
  settle(isLast: boolean): void;
  /** By the index, for the streams that have times. Files that go on from one another are one. */
  reaches(): StreamReach[];
  /** Before the index is begun: lets it have `scan` carry out orders. Says whether it has use for that. */
  useHelpers(count: number, scan: OrderScan): boolean;
  /** Carries out an order of another worker that has the same traces open. */
  scan(order: ScanOrder): Promise<Uint8Array>;
  /** Builds the index, and gives the totals now and then, and at the end. */
  index(options?: WorkOptions): AsyncIterableIterator<Totals>;
  /** The events numbered from `first` up to `end`, which is not included. */
  rows(first: number, end: number, options?: WorkOptions): Promise<Row[]>;
  count(options?: Selection & WorkOptions): Promise<Counts>;
  /** The first `count` events of a stretch. */
  read(stretch: MarkRange, count: number, options?: WorkOptions): Promise<Row[]>;
  countBefore(mark: Mark, options?: WorkOptions): Promise<number>;
  /** Before the first event at or after a time. */
  markAt(timeNs: bigint): Mark;
  /** That of a stream's first event at or after a byte, or else of its last. */
  markNear(file: string, offset: number, options?: WorkOptions): Promise<Mark | undefined>;
  /** After the event that this is the mark of. */
  markAfter(mark: Mark): Mark;
  /** The event at a mark in full, if there is one. */
  inspect(mark: Mark, unfolding: Unfolding, options?: WorkOptions): Promise<Anatomy | undefined>;
  /** What is doubtful in a filter. It throws a `FilterError` for what is wrong. */
  filterWarnings(filter: string): string[];
  matches(filter: string): Matches;
  vocabulary(): FilterField[];
  metadataTexts(): MetadataText[];
  /** One that `isMain` has lanes for streams and classes too, and more memory. */
  analyse(rules: string, isMain: boolean): Analysis;
  diagnose(rules: string, options: BackgroundOptions): Promise<Diagnosis>;
  /** The number of events in each pixel. They may be moved by up to `blur` pixels, to save reading. */
  density(plot: Plot, blur?: number): Promise<Float64Array>;
  /** A field's lowest and highest value in each pixel, or NaN. */
  extremes(field: string, plot: Plot): Promise<{ minima: Float64Array; maxima: Float64Array }>;
  losses(plot: Plot): Promise<LossMap>;
}

/** Registered, because each entry point of the package is bundled by itself. */
export const QUERIES = Symbol.for('ctf-wasm.queries');

export function queriesOf(trace: Trace): Queries {
  return (trace as Trace & { [QUERIES](): Queries })[QUERIES]();
}
