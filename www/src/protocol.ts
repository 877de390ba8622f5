// What the page and its worker say to each other.

import type {
  Alignment,
  ClockOptions,
  Comparison,
  Counts,
  Diagnosis,
  FileLike,
  Format,
  Instance,
  Judgement,
  Layout,
  Problem,
  Statistics,
} from 'ctf-wasm';
import type {
  Anatomy,
  Dot,
  FilterField,
  FlameGraph,
  Lane,
  LanePlace,
  Mark,
  MetadataText,
  Picture,
  Queries,
  Row,
  RulesMistake,
  ScatterSubject,
  Story,
  StorySubject,
  StreamReach,
  Totals,
  Unfolding,
} from 'ctf-wasm/unstable';
import type { CaptureAddress, CaptureState } from './capture.js';

/** A file on the server that the page came from. */
export interface ServedFile {
  readonly url: string;
  readonly size: number;
}

export type InputFile = readonly [path: string, file: FileLike | ServedFile];

/** What to open. `metadata` is the path or the URL of that of raw streams. */
export type Source = (
  | { readonly files: readonly InputFile[] }
  | { readonly urls: readonly string[] }
) & {
  readonly metadata?: string | undefined;
  readonly clocks?: ClockOptions | undefined;
};

/** An ELF file, with the folder of the traces that it is for and where it was loaded, if known. */
export interface ProgramFile {
  readonly path: string;
  readonly file: InputFile[1];
  readonly trace?: string | undefined;
  readonly base?: bigint | undefined;
}

/** One side of a comparison: the trace that is open, another one, or saved statistics. */
export type RunSource =
  | 'open'
  | { readonly source: Source; readonly programs: readonly ProgramFile[] }
  | { readonly saved: InputFile };

/** Why a program names nothing. With an `error`, it is not used at all. */
export interface ProgramTrouble {
  readonly path: string;
  readonly severity: 'error' | 'warning';
  readonly message: string;
}

/** One run of a capture: the one with this index, or else the newest. */
export interface LiveSource {
  readonly live: CaptureAddress;
  readonly run?: number | undefined;
}

export interface TimeRange {
  readonly beginNs: bigint;
  readonly endNs: bigint;
}

/** What is known as soon as the metadata has been read. */
export interface Opened {
  readonly streamsByName: Queries['streamsByName'];
  readonly dialects: readonly string[];
  readonly paths: readonly string[];
  readonly streamCount: number;
  readonly bytes: number;
  readonly problems: readonly Problem[];
  /** The first events. */
  readonly head: readonly Row[];
  readonly clock: Queries['clock'];
  readonly hasDrift: boolean;
  readonly hasArrivals: boolean;
  readonly alignment: Alignment;
  /** Why the clocks have not been moved as the source asked. */
  readonly clockMistake: string | undefined;
}

export interface Failure {
  readonly problems: readonly Problem[];
  readonly texts: readonly MetadataText[];
  /** Whether the decoder is to blame, and not the files. */
  readonly isFault?: boolean;
}

export interface Progress {
  readonly progress: number;
  readonly isFinished: boolean;
}

export interface AnalysisStatus extends Progress {
  /** Differs for each analysis that is started. */
  readonly serial: number;
  readonly rules: string;
  readonly isMain: boolean;
  readonly lanes: readonly Lane[];
  readonly reachedNs: bigint | undefined;
  readonly isAbridged: boolean;
  /** The places where switches or interrupts do not pair, once the main one is finished. */
  readonly unpaired: number;
}

/** How far the streams of a capture's run have come. */
export interface Reach {
  /** Whether the run has ended, and all of it has been counted. */
  readonly isWhole: boolean;
  /** The time that all streams which are waited for have passed. Absent if events have no times. */
  readonly untilNs: bigint | undefined;
  /** Those that have sent nothing for a while, and that others are ahead of. */
  readonly silent: readonly StreamReach[];
  readonly waitsForSilent: boolean;
}

/** How much of a growing trace an answer is of. */
export interface Coverage {
  /** The last time that it takes in. It is absent if events have no times. */
  readonly untilNs: bigint | undefined;
  /** The streams that have not come so far. */
  readonly behind: readonly StreamReach[];
}

/** What the worker tells unasked. A message has the parts that have changed. */
export interface Status {
  /** The progress of downloading and unpacking. */
  readonly unpacked?: number;
  readonly opened?: Opened;
  readonly failure?: Failure;
  /** Why a read failed. Long work stands still until it is tried again. */
  readonly failedRead?: string | undefined;
  /** How often a failed read has been tried again. */
  readonly tries?: number;
  readonly totals?: Totals;
  readonly analyses?: readonly AnalysisStatus[];
  readonly matches?: (Progress & { readonly filter: string; readonly count: number }) | undefined;
  /** The progress of the export that is under way. */
  readonly exported?: number;
  readonly isPaused?: boolean;
  /** Another array each time that addresses have been named anew. */
  readonly programTroubles?: readonly ProgramTrouble[];
  /** The capture that the trace is a run of. */
  readonly capture?: { readonly state: CaptureState; readonly run: number };
  /** Absent until the run has been counted once. */
  readonly reach?: Reach;
}

/** Which events the table lists, and which it only marks. */
export interface Listing {
  readonly filter: string;
  readonly isHiding: boolean;
}

export interface Page {
  readonly first: number;
  readonly rows: readonly Row[];
  /** Of the rows that the filter takes, unless it hides the others. */
  readonly matching: readonly Mark[];
}

/** The first event at or after a place, or the last before it. With a `filter`, only matches count. */
export type Target =
  | { readonly number: number; readonly filter?: string }
  | { readonly timeNs: bigint; readonly isNearest?: boolean }
  | { readonly after: Mark | undefined; readonly filter?: string }
  | { readonly before: Mark | undefined; readonly filter?: string }
  | { readonly file: string; readonly offset: number }
  | { readonly sinceNs: bigint | undefined; readonly filter: string };

export interface Detail {
  readonly row: Row;
  /** From 0. It is not known beyond what has been counted. */
  readonly number: number | undefined;
  readonly anatomy: Anatomy;
}

export interface FilterVerdict {
  readonly mistake?: {
    readonly message: string;
    readonly column: number;
    readonly length: number;
    readonly suggestion: string | undefined;
  };
  readonly warnings: readonly string[];
}

export interface RulesVerdict {
  readonly mistake?: RulesMistake;
  readonly warnings: readonly RulesMistake[];
}

export interface PictureRequest extends TimeRange {
  readonly pixels: number;
  /** The serial of each analysis, and the ids of its lanes. */
  readonly lanes: readonly (readonly [serial: number, ids: readonly number[]])[];
  readonly isExact: boolean;
}

/** A lane of one of the analyses. */
export interface LaneAddress {
  readonly serial: number;
  readonly lane: number;
}

export interface Figures {
  readonly counts: Counts;
  /** Absent until the analysis has seen the whole range. */
  readonly statistics: Statistics | undefined;
  /** Absent if they are of all that was asked for. */
  readonly coverage?: Coverage | undefined;
}

export interface Verdicts {
  /** There are none while the streams have not come to the range. */
  readonly judgements: readonly Judgement[];
  /** As in `Figures`. */
  readonly coverage: Coverage | undefined;
}

export interface ExportRequest {
  readonly to: Format;
  /** The file's name, without an ending. */
  readonly stem: string;
  readonly range: TimeRange | undefined;
  readonly filter: string | undefined;
  readonly rules: string;
  readonly viewer: string | undefined;
}

/** What the page can ask: each question, and its answer. */
export interface Questions {
  page: [Listing & { readonly first: number; readonly end: number }, Page];
  position: [Listing & { readonly mark: Mark }, number];
  locate: [Target, Row | undefined];
  /** Up to `count` rows from a mark on, with no text cut short. */
  wholeRows: [{ readonly from: Mark; readonly count: number; readonly filter: string }, Row[]];
  isMatch: [{ readonly mark: Mark; readonly filter: string }, boolean];
  /** The interrupt or the thread of each event, which is given by its number or its mark. */
  threads: [readonly (number | Mark)[], (string | undefined)[]];
  detail: [Unfolding & { readonly mark: Mark }, Detail | undefined];
  /** The time of a lane's first thing in the range, which runs backwards if it ends before it begins. */
  firstInLane: [LaneAddress & TimeRange, bigint | undefined];
  /** The time of a plot's highest or lowest value in the range. */
  extreme: [LaneAddress & TimeRange & { readonly isHighest: boolean }, bigint];
  placeOf: [Instance, LanePlace | undefined];
  diagnosis: [undefined, Diagnosis];
  story: [TimeRange & { readonly subject: StorySubject }, Story | undefined];
  scatter: [TimeRange & { readonly subject: ScatterSubject }, Dot[] | undefined];
  flames: [TimeRange, FlameGraph | undefined];
  density: [TimeRange & { readonly pixels: number }, Float64Array];
  pictures: [PictureRequest, (Picture | undefined)[]];
  figures: [TimeRange | undefined, Figures];
  judgements: [
    {
      readonly assertions: readonly string[];
      readonly rules: string;
      readonly range: TimeRange | undefined;
    },
    Verdicts,
  ];
  comparison: [
    {
      readonly runs: readonly [RunSource, RunSource];
      readonly rules: string;
      readonly assertions: readonly string[];
    },
    Comparison,
  ];
  /** It sends the rules. */
  baseline: [string, string];
  problems: [TimeRange, { readonly listed: readonly Problem[]; readonly count: number }];
  vocabulary: [undefined, FilterField[]];
  metadata: [undefined, MetadataText[]];
  /** Of the trace in this folder, if its metadata can be used. */
  layout: [string, Layout[]];
  export: [
    ExportRequest,
    {
      readonly name: string;
      readonly blob: Blob;
      readonly events: number;
      readonly changes: readonly string[];
    },
  ];
  setFilter: [string, FilterVerdict];
  setRules: [string, RulesVerdict];
  /** It sends the rules of each plot. */
  setPlots: [readonly string[], (RulesMistake | undefined)[]];
  setPrograms: [readonly ProgramFile[], undefined];
  setWaitsForSilent: [boolean, undefined];
  setPaused: [boolean, undefined];
  tryAgain: [undefined, undefined];
}

export type Topic = keyof Questions;
export type Question<Name extends Topic> = Questions[Name][0];
export type Answer<Name extends Topic> = Questions[Name][1];

export type ToWorker =
  | { readonly open: Source | LiveSource }
  | { readonly id: number; readonly topic: Topic; readonly question: unknown }
  | { readonly abort: number }
  | { readonly hasHelperFailed: true };

export type ToPage =
  | { readonly status: Status }
  /** Each is for a helper that the page is to start. With none, it ends those that it has. */
  | { readonly helperPorts: readonly MessagePort[] }
  | { readonly id: number; readonly answer: unknown }
  | { readonly id: number; readonly error: string };
