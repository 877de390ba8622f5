// Where each field lies, as `ctf metadata --layout --json` has it.

/** A packet's head, what the events of a stream class start with, or the rest of an event. */
export interface Layout {
  readonly part: 'packet' | 'event_start' | 'event';
  /** The id of the stream class. */
  readonly stream: bigint;
  /** The id and the name of the event class. */
  readonly id: bigint | undefined;
  readonly name: string | undefined;
  /** From the start of the packet or of the event, to the end of this part. */
  readonly size: Bits;
  /** Each comes after the one that holds it. An array has only its first element. */
  readonly fields: readonly FieldLayout[];
}

/** A number of bits that may depend on the data. */
export interface Bits {
  readonly min: bigint;
  /** It is undefined if there is no bound. */
  readonly max: bigint | undefined;
}

export interface FieldLayout {
  readonly depth: number;
  readonly name: string;
  /** Such as `u12` or `string`. */
  readonly type: string;
  /** From the start of the packet or of the event. */
  readonly offset: Bits;
  readonly size: Bits;
  /** The unused bits before it. */
  readonly padding: Bits;
  /** In bits, from the start of the packet. */
  readonly alignment: bigint;
  readonly order: 'le' | 'be' | undefined;
  /** What it means to a reader, and what decides its presence or its length. */
  readonly notes: readonly string[];
}
