// What an analysis finds out by reading events again, as `src/full/surveys.rs` gives it.

import type { Instance } from '../api/figures.js';
import type { Explanation, ThreadState } from '../api/findings.js';
import type { BackgroundOptions } from '../jobs/background.js';

interface Times {
  readonly beginNs: bigint;
  readonly endNs: bigint;
}

export type LanePlace = readonly [lane: number, row: number];

/** A thread by its lane's title, or the span that fills the stretch. */
export type StorySubject = { readonly thread: string } | { readonly span: LanePlace };

/** For a while, the time in question hinges on one party. Offsets count from the stretch's begin. */
export interface PathPiece {
  readonly name: string;
  readonly state: ThreadState;
  readonly offsetNs: number;
  readonly durationNs: number;
}

export interface Story {
  readonly explanation: Explanation;
  /** Of very many pieces, only the longer. */
  readonly path: readonly PathPiece[];
  /** The first of the threads that have a part in it. */
  readonly wakings: readonly {
    readonly thread: string;
    readonly by: string;
    readonly offsetNs: number;
  }[];
}

export type ScatterSubject = { readonly span: string } | { readonly latency: string };

/** The longest of `count` instances that begin at about one time, and are about as long. */
export interface Dot extends Instance {
  readonly label: string;
  readonly count: number;
}

/** The spans of one label that lie in the same others, or a lane with all its spans. */
export interface Flame {
  readonly name: string;
  readonly totalNs: number;
  readonly count: number;
  /** The largest first. */
  readonly inner: readonly Flame[];
}

export interface FlameGraph {
  readonly lanes: readonly Flame[];
  /** Whether some are left out, for being too many. */
  readonly isAbridged: boolean;
}

export interface Surveys {
  story(
    subject: StorySubject,
    range: Times,
    options?: BackgroundOptions,
  ): Promise<Story | undefined>;
  scatter(subject: ScatterSubject, range: Times, options?: BackgroundOptions): Promise<Dot[]>;
  flameGraph(range: Times, options?: BackgroundOptions): Promise<FlameGraph>;
  placeOf(instance: Instance, options?: BackgroundOptions): Promise<LanePlace | undefined>;
  /** The interrupt or the thread of each. It reads all events between the first and the last. */
  threadsOf(
    events: readonly number[],
    options?: BackgroundOptions,
  ): Promise<(string | undefined)[]>;
}
