// The files of a source, as the decoder reads them.

import type { Problem } from '../api/events.js';
import type { RangeReader } from '../api/sources.js';

export interface SourceFile extends RangeReader {
  /** With `/` between folders. */
  readonly path: string;
  /** Whether it should be read only as far as needed. */
  readonly isRemote?: boolean;
  /** Like `read`, but the bytes may go in `room`, of that length. Fresh memory is slow to fill. */
  readInto?(offset: number, room: Uint8Array): Promise<Uint8Array>;
  /** The bytes of a range, as they are taken. */
  stream?(start: number, end: number): ReadableStream<Uint8Array>;
}

/** Some files, and what kept others from being listed. */
export interface Found {
  readonly files: readonly SourceFile[];
  readonly problems: readonly Problem[];
}

export interface Listing extends Found {
  /** One of `files`, if all the others are its streams. */
  readonly metadata?: SourceFile;
  /** The keys of the places that were searched for files. */
  readonly folders?: readonly string[];
  /** Frees what reading the files takes. */
  close?(): void;
}

/** A list of files as the bindings take it. */
export function pathsAndSizes(files: readonly SourceFile[]): [string[], Float64Array] {
  return [files.map((file) => file.path), Float64Array.from(files, (file) => file.size)];
}
