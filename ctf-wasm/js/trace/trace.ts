import type { DiagnoseOptions, Diagnosis, Explanation, WhyOptions } from '../api/causes.js';
import type { Alignment } from '../api/clocks.js';
import { DISPOSE } from '../api/closable.js';
import type { ColumnOptions, Table } from '../api/columns.js';
import type { BaselineOptions } from '../api/comparison.js';
import type { Converted, ConvertOptions, Saved, SaveOptions } from '../api/convert.js';
import type {
  Counts,
  Cursor,
  EventOptions,
  Fields,
  Problem,
  ProblemOptions,
  Selection,
  Stream,
  Summary,
  Time,
  TraceEvent,
  WorkOptions,
} from '../api/events.js';
import type { Layout } from '../api/layout.js';
import type { TraceMetadata } from '../api/metadata.js';
import { rejectUnknownOptions } from '../api/options.js';
import { fileProblem } from '../api/problem.js';
import type { ElfFile, NamedProgram, Program } from '../api/programs.js';
import type { Statistics, StatisticsOptions } from '../api/statistics.js';
import type { Trace } from '../api/trace.js';
import { Unbatched } from '../async/unbatched.js';
import { readFields } from '../events/values.js';
import type { Host } from '../files/host.js';
import type { Session } from '../files/session.js';
import type { ComparedRun } from '../generated/bindings.js';
import type { Decoder } from '../jobs/decoder.js';
import { ProblemLog } from '../jobs/problem-log.js';
import { Work } from '../jobs/work.js';
import {
  baselineOf,
  comparedRunOf,
  diagnosisOf,
  explanationOf,
  statisticsOf,
} from '../reading/analyses.js';
import { readTables } from '../reading/columns.js';
import { countAndReport, streamsOf, summarize } from '../reading/counts.js';
import { SteppingCursor } from '../reading/cursor.js';
import { EventSource, markOfNumber } from '../reading/event-source.js';
import { NumberedEvents } from '../reading/numbered.js';
import { conditionsOf, nanosecondsOf } from '../reading/selection.js';
import { QUERIES, type Queries } from '../viewer/queries.js';
import { viewerQueries } from '../viewer/viewer-queries.js';
import { bindings } from '../wasm/load.js';
import { clockProblems } from './clocks.js';
import { convert, save } from './convert.js';
import { addressOf, nameAddresses } from './programs.js';

const WORK_OPTIONS = ['signal', 'onProgress'];
const SUMMARY_OPTIONS = [...WORK_OPTIONS, 'onProblem', 'strict'];
const DIAGNOSE_OPTIONS = ['rules', ...SUMMARY_OPTIONS];
const WHY_OPTIONS = ['thread', 'worst', 'begin', 'end', ...DIAGNOSE_OPTIONS];
const SELECTION_OPTIONS = ['begin', 'end', 'filter', 'rules', ...SUMMARY_OPTIONS];
export const BASELINE_OPTIONS = [
  'rules',
  'periods',
  'deadlines',
  'assertions',
  'allowUncertain',
  ...SUMMARY_OPTIONS,
];
const STATISTICS_OPTIONS = ['begin', 'end', 'figuresOnly', ...BASELINE_OPTIONS];
const EVENT_OPTIONS = [...SELECTION_OPTIONS, 'order'];
const WRITE_OPTIONS = [
  'to',
  'packetizedMetadata',
  'externalMetadata',
  'viewer',
  ...SELECTION_OPTIONS,
];
const COLUMN_OPTIONS = [...EVENT_OPTIONS, 'fields', 'cycles'];

export const COMPARED_RUN = Symbol('compared run');

export class OpenedTrace implements Trace {
  readonly streams: readonly Stream[];
  readonly alignment: Alignment;
  readonly #session: Session;
  readonly #decoder: Decoder;
  readonly #host: Host;
  readonly #log: ProblemLog;
  readonly #numbered: NumberedEvents;
  /** The number of all events, once it has been needed. */
  #events: number | undefined;
  #metadata: TraceMetadata[] | undefined;

  constructor(host: Host, session: Session, decoder: Decoder, alignment: Alignment) {
    this.alignment = alignment;
    this.#session = session;
    this.#host = host;
    this.streams = streamsOf(decoder);
    this.#decoder = decoder;
    this.#log = new ProblemLog([...decoder.contents.problems, ...clockProblems(alignment)]);
    this.#numbered = new NumberedEvents(new Work(decoder, this.#log, {}));
  }

  get metadata(): readonly TraceMetadata[] {
    this.#metadata ??= this.#decoder.contents.traces.map((_, trace) => {
      const record = this.#decoder.assertOpen().describe(trace);
      return { ...record, environment: Object.fromEntries(record.environment) };
    });
    return this.#metadata;
  }

  get problems(): readonly Problem[] {
    return this.#log.problems;
  }

  events(options: EventOptions = {}): AsyncIterableIterator<TraceEvent> {
    const work = this.#start(options, EVENT_OPTIONS);
    return new Unbatched(
      readBatches(work, options, (source) => source),
      () => work.canGoOn,
    );
  }

  batches(options: EventOptions = {}): AsyncIterableIterator<TraceEvent[]> {
    return readBatches(this.#start(options, EVENT_OPTIONS), options, (source) => source.takeAll());
  }

  async columns(options: ColumnOptions = {}): Promise<Table[]> {
    for await (const tables of readTables(this.#start(options, COLUMN_OPTIONS), options, true))
      return tables;
    return [];
  }

  columnBatches(options: ColumnOptions = {}): AsyncIterableIterator<Table[]> {
    return readTables(this.#start(options, COLUMN_OPTIONS), options, false);
  }

  async seek(
    place: Time | { readonly event: number },
    options: Selection & WorkOptions & ProblemOptions = {},
  ): Promise<Cursor> {
    const work = this.#start(options, SELECTION_OPTIONS);
    const conditions = await conditionsOf(work, options);
    const isNumber = typeof place === 'object' && place !== null && 'event' in place;
    const mark = isNumber
      ? await markOfNumber(work, place.event)
      : bindings().markAt(await nanosecondsOf(work, place));
    work.check();
    return new SteppingCursor(work, conditions, mark);
  }

  async at(number: number, options: WorkOptions = {}): Promise<TraceEvent | undefined> {
    const work = this.#start(options, WORK_OPTIONS);
    if (number < 0) this.#events ??= (await summarize(work)).events;
    const first = number < 0 ? number + (this.#events ?? 0) : number;
    return first < 0 ? undefined : this.#numbered.at(first, work);
  }

  async count(options: Selection & WorkOptions & ProblemOptions = {}): Promise<Counts> {
    const work = this.#start(options, SELECTION_OPTIONS);
    return countAndReport(work, await conditionsOf(work, options));
  }

  async summary(options: WorkOptions & ProblemOptions = {}): Promise<Summary> {
    return summarize(this.#start(options, SUMMARY_OPTIONS));
  }

  async statistics(options: StatisticsOptions = {}): Promise<Statistics> {
    return statisticsOf(this.#start(options, STATISTICS_OPTIONS), options);
  }

  async baseline(options: BaselineOptions = {}): Promise<string> {
    return baselineOf(this.#start(options, BASELINE_OPTIONS), options);
  }

  async [COMPARED_RUN](options: BaselineOptions, isEarlier: boolean): Promise<ComparedRun> {
    return comparedRunOf(this.#start(options, BASELINE_OPTIONS), options, isEarlier);
  }

  async diagnose(options: DiagnoseOptions = {}): Promise<Diagnosis> {
    return diagnosisOf(this.#start(options, DIAGNOSE_OPTIONS), options);
  }

  async why(options: WhyOptions = {}): Promise<Explanation> {
    return explanationOf(this.#start(options, WHY_OPTIONS), options);
  }

  async nameAddresses(
    programs: ElfFile | Program | readonly (ElfFile | Program)[],
    options: Pick<WorkOptions, 'signal'> = {},
  ): Promise<NamedProgram[]> {
    const work = this.#start(options, ['signal']);
    const outcomes = await nameAddresses(this.#host, this.#session, work, [programs].flat());
    for (const { file, warning } of outcomes) {
      if (warning) work.report({ ...fileProblem(file, warning), severity: 'warning' });
    }
    return outcomes;
  }

  nameAt(address: bigint | number, trace?: string): string | undefined {
    const index = trace === undefined ? trace : this.#indexOf(trace);
    return this.#decoder.assertOpen().nameAt(index, addressOf(address));
  }

  layout(trace?: string): Layout[] {
    return this.#decoder.assertOpen().layout(trace === undefined ? 0 : this.#indexOf(trace));
  }

  async convert(options: ConvertOptions): Promise<Converted> {
    return convert(this.#host, this.#start(options, ['name', ...WRITE_OPTIONS]), options);
  }

  async save(path: string, options: SaveOptions): Promise<Saved> {
    return save(this.#host, this.#start(options, ['overwrite', ...WRITE_OPTIONS]), path, options);
  }

  close(): void {
    this.#decoder.close();
  }

  [DISPOSE](): void {
    this.close();
  }

  [QUERIES](): Queries {
    return viewerQueries(this.#decoder, (options) => new Work(this.#decoder, this.#log, options));
  }

  #indexOf(trace: string): number {
    const index = this.#decoder.contents.traces.findIndex(({ path }) => path === trace);
    if (index < 0) throw new RangeError(`no trace has the path \`${trace}\``);
    return index;
  }

  #start(options: WorkOptions & ProblemOptions, known: readonly string[]): Work {
    rejectUnknownOptions(options, known);
    return new Work(this.#decoder, this.#log, options);
  }
}

async function* readBatches<Batch>(
  work: Work,
  options: EventOptions,
  batchOf: (source: EventSource<Fields>) => Batch,
): AsyncGenerator<Batch, void> {
  const source = new EventSource(
    work,
    options.order ?? 'time',
    await conditionsOf(work, options),
    readFields,
  );
  try {
    while (await source.refill()) yield batchOf(source);
  } finally {
    source.close();
  }
}
