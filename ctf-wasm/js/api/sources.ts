// What can be opened. The types are structural, so that they need neither the DOM's types nor Node's.

import type { ClockOptions } from './clocks.js';

/** An instance of a global class, if the caller's types declare it. */
export type Global<Name extends string, Otherwise> =
  typeof globalThis extends Record<Name, { prototype: infer Instance }> ? Instance : Otherwise;

/** The part of a `Blob` that is used. */
export interface BlobLike {
  readonly size: number;
  slice(start: number, end: number): { arrayBuffer(): Promise<ArrayBuffer> };
}

/** The part of a `File` that is used. */
export interface FileLike extends BlobLike {
  readonly name: string;
  readonly webkitRelativePath?: string;
}

/** The part of a `FileSystemDirectoryHandle` that is used. */
export interface DirectoryHandleLike {
  readonly kind: 'directory';
  readonly name: string;
  values(): AsyncIterable<{ readonly kind: string; readonly name: string }>;
}

/** A file that the caller reads. */
export interface RangeReader {
  readonly size: number;
  /** Gives exactly `length` bytes. The range lies within `size`. */
  read(offset: number, length: number): Uint8Array | Promise<Uint8Array>;
}

/** The bytes of one file. */
export type FileBytes = ArrayBuffer | ArrayBufferView | BlobLike | RangeReader;

/** What one file holds. A string stands for its UTF-8 bytes. */
export type FileContents = string | FileBytes;

/** A URL, or in Node a path. In browsers a string may be relative to the page. */
export type Address = string | Global<'URL', never>;

/** Addresses, files, a directory handle, the contents of files by their paths, or an archive. */
export type TraceSource =
  | Address
  | Iterable<Address>
  | Iterable<FileLike>
  | DirectoryHandleLike
  | Readonly<Record<string, FileContents>>
  | FileBytes;

/** What a request needs. It can be passed on to `fetch`. */
export interface FetchInit {
  readonly method: 'GET' | 'HEAD';
  readonly headers: Record<string, string>;
  readonly cache: 'no-store';
  readonly signal: Global<'AbortSignal', unknown>;
}

export interface OpenOptions extends ClockOptions {
  /** Reads the metadata as this, whatever it looks like. */
  readonly dialect?: 'draft' | 'ctf1' | 'prop' | 'ctf2';
  /** The AES key for encrypted packets: its bytes, or their hexadecimal digits. */
  readonly key?: Uint8Array | string;
  /** The metadata for raw stream files, which the source then consists of. */
  readonly metadata?: Address | FileBytes;
  /** Makes the requests, in place of the global `fetch`. */
  readonly fetch?: (url: string, init: FetchInit) => Promise<Global<'Response', unknown>>;
  /** Told how much of the downloading, unpacking and aligning is done, from 0 to 1. */
  readonly onProgress?: (fraction: number) => void;
  /** Stops the opening, which then rejects with the signal's reason. */
  readonly signal?: Global<'AbortSignal', never>;
  /** The bytes of `ctf-wasm/ctf.wasm`, for hosts that cannot load it from beside the script. */
  readonly wasm?: Uint8Array | ArrayBuffer;
}
