// One event in full, as `ctf_trace::inspect` gives it.

/** What is wanted of an event beyond its first bytes and its short fields. */
export interface Unfolding {
  /** The keys of long texts and arrays, each with the first element to list. */
  readonly fields: readonly (readonly [key: string, first: number])[];
  readonly firstByte: number;
}

export interface Anatomy {
  readonly file: string;
  /** A filter that takes the events of its class. */
  readonly classFilter: string;
  /** Whether the bytes were decrypted or decompressed, so that the file has others. */
  readonly isUnpacked: boolean;
  readonly event: Block;
  /** The header and the context of its packet. */
  readonly packet: Block;
}

export interface Block {
  /** Of its first byte, in the file. */
  readonly offset: number;
  /** How many bytes it has, of which `bytes` may be only some. */
  readonly length: number;
  /** How many come before `bytes`. */
  readonly firstByte: number;
  readonly bytes: readonly number[];
  /** Each comes after the one that holds it. */
  readonly nodes: readonly FieldNode[];
  readonly omittedNodes: number;
}

export interface FieldNode {
  readonly depth: number;
  readonly name: string;
  /** Such as `u12` or `string`. */
  readonly class: string;
  /** Its first bit in the block, and the one after its last. */
  readonly start: number;
  readonly end: number;
  /** Whether the bits of a byte count from the most significant. */
  readonly isBigEndian: boolean;
  /** What a filter calls it, if one can name it. */
  readonly path: string | undefined;
  /** Tells it from the other fields of the event. */
  readonly key: string;
  /** The elements of an array, or the bytes of a long text, if it must be unfolded to give more. */
  readonly foldedLength: number | undefined;
  /** For people, and for a filter. */
  readonly value: { readonly text: string; readonly literal: string | undefined } | undefined;
}
