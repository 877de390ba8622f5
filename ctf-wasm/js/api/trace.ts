import type { DiagnoseOptions, Diagnosis, Explanation, WhyOptions } from './causes.js';
import type { Alignment } from './clocks.js';
import type { ColumnOptions, Table } from './columns.js';
import type { BaselineOptions } from './comparison.js';
import type { Converted, ConvertOptions, Saved, SaveOptions } from './convert.js';
import type {
  Closable,
  Counts,
  Cursor,
  EventOptions,
  Problem,
  ProblemOptions,
  Selection,
  Stream,
  Summary,
  Time,
  TraceEvent,
  WorkOptions,
} from './events.js';
import type { Layout } from './layout.js';
import type { TraceMetadata } from './metadata.js';
import type { ElfFile, NamedProgram, Program } from './programs.js';
import type { Statistics, StatisticsOptions } from './statistics.js';

/**
 * One or more traces, merged by time. Calls may overlap. One whose read fails throws a `TraceError`,
 * and can be made again. Once it is closed they fail, also those that are waiting. `Event` can be the
 * type that `ctf metadata --to typescript` writes.
 */
export type Trace<Event = TraceEvent> = Closable & {
  /** The metadata of each trace. */
  readonly metadata: readonly TraceMetadata[];
  readonly streams: readonly Stream[];
  /** What opening did to the clocks, and what it found amiss with them. */
  readonly alignment: Alignment;
  /**
   * The problems found so far: those of the metadata and the clocks, then those that reading has come
   * across. Of the latter it keeps the first 1,000 of each kind and severity.
   */
  readonly problems: readonly Problem[];
  events(options?: EventOptions): AsyncIterableIterator<Event>;
  /** The same events, some thousands at a time. */
  batches(options?: EventOptions): AsyncIterableIterator<Event[]>;
  /** The same events in typed arrays, with a table for each class that occurs. */
  columns(options?: ColumnOptions): Promise<Table[]>;
  /** The same tables, a bounded number of rows at a time. */
  columnBatches(options?: ColumnOptions): AsyncIterableIterator<Table[]>;
  /** A cursor just before the first event at or after a time, or before the event of a number. */
  seek(
    place: Time | { readonly event: number },
    options?: Selection & WorkOptions & ProblemOptions,
  ): Promise<Cursor<Event>>;
  /** The event of this number, from 0 in time order, or from the end if it is negative. */
  at(number: number, options?: WorkOptions): Promise<Event | undefined>;
  count(options?: Selection & WorkOptions & ProblemOptions): Promise<Counts>;
  /** Reads everything once. That also builds the index, which makes later calls faster. */
  summary(options?: WorkOptions & ProblemOptions): Promise<Summary>;
  /**
   * The figures of `ctf stats`: rates, the time of each thread, the durations of spans, and what
   * comes of any assertions.
   *
   * @throws {RulesError} If `rules` has a mistake.
   * @throws {RangeError} If an assertion or a period has one.
   */
  statistics(options?: StatisticsOptions): Promise<Statistics>;
  /** The text of `ctf stats --json --findings`, for a later `diffTraces`. It throws as `statistics` does. */
  baseline(options?: BaselineOptions): Promise<string>;
  /**
   * The findings of `ctf diagnose`: deadlocks, priority inversions, late periods, leaks and more.
   *
   * @throws {RulesError} If `rules` has a mistake.
   */
  diagnose(options?: DiagnoseOptions): Promise<Diagnosis>;
  /**
   * The account of `ctf why`: what a thread did in a stretch of time, and who it waited for.
   *
   * @throws {RulesError} If `rules` has a mistake.
   * @throws {RangeError} If the trace has no such thread or stretch.
   */
  why(options: WhyOptions): Promise<Explanation>;
  /**
   * Lets these programs name addresses in the calls that follow, in place of any others. Where
   * several have an address, the first counts.
   *
   * @throws {TraceError} If a file is not a linked ELF file with symbols.
   */
  nameAddresses(
    programs: ElfFile | Program | readonly (ElfFile | Program)[],
    options?: Pick<WorkOptions, 'signal'>,
  ): Promise<NamedProgram[]>;
  /** What is at an address, as in `main+0x1c`: in the programs of the trace with this `path`, or in any. */
  nameAt(address: bigint | number, trace?: string): string | undefined;
  /** Where each field lies, in the trace with this `path`, or else in the first. */
  layout(trace?: string): Layout[];
  /** Writes the events, or some of them, in another format. */
  convert(options: ConvertOptions): Promise<Converted>;
  /** The same in Node, straight to a file or a folder, which appears only once it is whole. */
  save(path: string, options: SaveOptions): Promise<Saved>;
};
