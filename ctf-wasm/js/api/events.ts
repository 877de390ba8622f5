// The public types. They are structural, so that they need neither the DOM's types nor Node's.

import type { Global, OpenOptions } from './sources.js';

/** Lets `using` close it, if the caller's types know of `using`. */
export type Closable = { close(): void } & (SymbolConstructor extends {
  readonly dispose: infer Key extends symbol;
}
  ? { [_ in Key]: () => void }
  : unknown);

/**
 * Nanoseconds from the clock's origin; a `Date`; or text, which is seconds (`'1700000000.00000012'`)
 * or an offset from the first event (`'+1.5ms'`).
 */
export type Time = bigint | number | string | Date;

export interface WorkOptions {
  /** Stops the work, which then throws the signal's reason. */
  readonly signal?: Global<'AbortSignal', never> | undefined;
  /** Told how much of the streams has been passed, from 0 to 1. */
  readonly onProgress?: ((fraction: number) => void) | undefined;
}

/** Conditions that events must all meet. A range leaves out the events that have no time. */
export interface Selection {
  readonly begin?: Time | undefined;
  /** It is included. */
  readonly end?: Time | undefined;
  /** As in `name == "sched_switch" and next_tid > 100`. */
  readonly filter?: string | undefined;
  /** The text of a file of rules, for the threads and the names that the filter goes by. */
  readonly rules?: string | undefined;
}

export interface ProblemOptions {
  /** Called for each problem in the streams, in order with the events. Throw to stop reading. */
  readonly onProblem?: ((problem: Problem) => void) | undefined;
  /** Throws a `TraceError` at the first thing that cannot be decoded, instead of going on. */
  readonly strict?: boolean | undefined;
}

export interface EventOptions extends Selection, WorkOptions, ProblemOptions {
  /** By time (the default), backwards, a whole packet at a time, or one stream after another. */
  readonly order?: 'time' | 'reverse' | 'packet' | 'stream' | undefined;
}

export interface FollowOptions
  extends Selection,
    ProblemOptions,
    Pick<WorkOptions, 'signal'>,
    Pick<OpenOptions, 'dialect' | 'key' | 'metadata' | 'wasm'> {}

/** A place between two events. Iterating over it goes forwards, and leaving the loop frees its memory. */
export type Cursor<Event = TraceEvent> = Closable &
  AsyncIterable<Event> & {
    /** Moves past the next event and gives it, unless there is none. */
    next(): Promise<Event | undefined>;
    /** Moves back past the previous event and gives it, unless there is none. */
    previous(): Promise<Event | undefined>;
    /** The number of events before it, whether or not they are selected. */
    position(): Promise<number>;
  };

/** A stream's file. */
export interface Stream {
  readonly name: string;
  /** The `path` of its trace. */
  readonly trace: string;
  readonly bytes: number;
}

export interface Counts {
  readonly events: number;
  /** Those that occur, the most frequent first. */
  readonly classes: readonly (ClassName & { readonly events: number })[];
  /** As in `Trace.streams`. */
  readonly streams: readonly (Stream & { readonly events: number })[];
}

/** Which class some events are of. */
export type ClassName = Pick<TraceEvent, 'trace' | 'id' | 'name'>;

/** What some events add up to. */
export interface Extent {
  readonly events: number;
  /** The earliest time. */
  readonly beginNs: bigint | undefined;
  /** The latest time. */
  readonly endNs: bigint | undefined;
  readonly losses: Losses;
}

export interface Summary extends Extent, Counts {
  readonly streams: readonly (Stream & Extent & { readonly packets: number })[];
  /** The first 100 of each kind and severity in the streams. */
  readonly problems: readonly Problem[];
  readonly unlistedProblems: number;
  /** The memory that the index takes. */
  readonly indexBytes: number;
}

/** What an event lacks is `undefined`. */
export interface TraceEvent {
  /** Nanoseconds from the clock's origin, rounded down. */
  readonly timeNs: bigint | undefined;
  readonly cycles: bigint | undefined;
  /** The `path` of its trace. */
  readonly trace: string;
  /** The name of its stream's file. */
  readonly stream: string;
  /** The id of its class. */
  readonly id: bigint;
  readonly name: string | undefined;
  /** The events of a packet may share this object. */
  readonly packetContext: Fields | undefined;
  readonly streamContext: Fields | undefined;
  readonly eventContext: Fields | undefined;
  readonly payload: Fields | undefined;
  /** Only of a log line of the recorder for firmware: its format, filled in. */
  readonly message?: string;
  /** What `JSON.stringify` writes. See `toJSON`. */
  toJSON(): { readonly [name: string]: Json };
}

export type Json =
  null | boolean | number | string | readonly Json[] | { readonly [name: string]: Json };

/** A structure's members, or a union's views. */
export interface Fields {
  readonly [name: string]: Value;
}

/** An enumeration or a bit map. */
export interface Labelled {
  readonly value: number | bigint;
  readonly labels: readonly string[];
}

/** An integer is a `number` if it is declared with at most 53 bits, and otherwise a `bigint`. */
export type Value =
  null | boolean | number | bigint | string | Uint8Array | Labelled | Fields | readonly Value[];

/** What is missing from a trace. */
export interface Losses {
  /** Events that the tracer says it dropped. */
  readonly lostEvents: bigint;
  /** Packets missing from the sequence. */
  readonly lostPackets: bigint;
  /** Bytes that did not decode. */
  readonly skippedBytes: bigint;
}

/** Something that a user should be told. */
export interface Problem {
  /** An error could not be read. A violation breaks the format's rules, but has a plain meaning. */
  readonly severity: 'warning' | 'violation' | 'error';
  /** Later versions may add kinds. */
  readonly kind:
    | 'metadata'
    | 'file'
    | 'memory'
    | 'gap'
    | 'lost-events'
    | 'lost-packets'
    | 'restart'
    | 'clock'
    | 'uuid'
    | 'field'
    | 'filter'
    | (string & Record<never, never>);
  /** The file's path. Empty if the problem is with the source as a whole. */
  readonly file: string;
  readonly message: string;
  /** In a stream, the byte offset. */
  readonly offset?: number | undefined;
  /** In a stream, the time there. */
  readonly timeNs?: bigint | undefined;
  /** In metadata or JSON CTF, from 1. */
  readonly line?: number | undefined;
  /** In metadata, in characters from 1. */
  readonly column?: number | undefined;
  /** In metadata, the line itself and a second line that points at the column. */
  readonly excerpt?: string | undefined;
  readonly losses: Losses;
}
