// One event in full, as `ctf_trace::inspect` gives it.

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
  /** How many bytes it has, of which `bytes` may be only the first. */
  readonly length: number;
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
  /** For people, and for a filter. */
  readonly value: { readonly text: string; readonly literal: string | undefined } | undefined;
}
