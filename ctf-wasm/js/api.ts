// The public types. They are structural, so that they need neither the DOM's types nor Node's.

export interface EventOptions {
  /** Called for each problem in the streams, in order with the events. Throw to stop reading. */
  readonly onProblem?: (problem: Problem) => void;
}

/** One or more traces, merged by time. */
export interface Trace {
  /**
   * The problems found so far: those of the metadata, then those that `events` has come across.
   * Of the latter it keeps the first 1,000 of each kind and severity.
   */
  readonly problems: readonly Problem[];
  /** Reads all events in time order. Each call starts again, and calls may overlap. */
  events(options?: EventOptions): AsyncIterableIterator<TraceEvent>;
  /** Frees the decoder's memory. Reading then fails. */
  close(): void;
}

/** What an event lacks is `undefined`. */
export interface TraceEvent {
  /** Nanoseconds from the clock's origin, rounded down. */
  readonly timeNs: bigint | undefined;
  readonly cycles: bigint | undefined;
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
}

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
    | 'gap'
    | 'lost-events'
    | 'lost-packets'
    | 'restart'
    | 'clock'
    | 'uuid'
    | 'field'
    | (string & Record<never, never>);
  /** The file's path. Empty if the problem is with the source as a whole. */
  readonly file: string;
  readonly message: string;
  /** In a stream, the byte offset. */
  readonly offset?: number | undefined;
  /** In a stream, the time there. */
  readonly timeNs?: bigint | undefined;
  /** In metadata, from 1. */
  readonly line?: number | undefined;
  /** In metadata, in characters from 1. */
  readonly column?: number | undefined;
  /** In metadata, the line itself and a second line that points at the column. */
  readonly excerpt?: string | undefined;
  readonly losses: Losses;
}
