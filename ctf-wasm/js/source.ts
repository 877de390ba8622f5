// Turns each kind of source into one list of files that are read by range.

import type { BlobLike, FileContents, FileLike, Problem, RangeReader, TraceSource } from './api.js';
import { isDirectoryHandle, listDirectory } from './directory-handle.js';
import { fileProblem } from './problem.js';
import { TraceError } from './trace-error.js';

export interface SourceFile extends RangeReader {
  /** With `/` between folders. */
  readonly path: string;
}

export interface Listing {
  /** What to call the source in a message. */
  readonly name: string;
  readonly files: readonly SourceFile[];
  /** What could not be listed. */
  readonly problems: readonly Problem[];
}

const EXPECTED =
  'a source is a path, a list of Files, a directory handle, or an object of bytes by file name';

export async function listSource(source: Exclude<TraceSource, string>): Promise<Listing> {
  if (typeof source !== 'object' || source === null) throw new TypeError(EXPECTED);
  if (isDirectoryHandle(source)) {
    const { files, problems } = await listDirectory(source);
    return { name: source.name, files: files.map(toSourceFile), problems };
  }
  if (Symbol.iterator in source) return unnamed(listFiles(source));
  if (Object.prototype.toString.call(source) !== '[object Object]') throw new TypeError(EXPECTED);
  return unnamed(Object.entries(source));
}

function unnamed(entries: [string, FileContents][]): Listing {
  const files = entries.filter(([path]) => !isInHiddenFolder(path)).map(toSourceFile);
  return { name: '', files, problems: [] };
}

/** The top folder was chosen by the user, so it counts even if it is hidden. */
function isInHiddenFolder(path: string): boolean {
  return /\/\.[^./][^/]*\//.test(path);
}

function listFiles(files: Iterable<FileLike>): [string, FileContents][] {
  const byPath = new Map<string, FileLike>();
  for (const file of files) {
    if (!isBlob(file) || typeof file.name !== 'string') throw new TypeError(EXPECTED);
    const path = file.webkitRelativePath || file.name;
    if (byPath.has(path)) {
      throw new TraceError(fileProblem(path, 'two files have this name; open their folders'));
    }
    byPath.set(path, file);
  }
  return [...byPath];
}

function toSourceFile([path, contents]: [string, FileContents]): SourceFile {
  const reader = toReader(contents);
  if (!reader || !Number.isSafeInteger(reader.size) || reader.size < 0) {
    throw new TypeError(`${path}: expected bytes, a string, a Blob, or { size, read }`);
  }
  return { path, size: reader.size, read: (offset, length) => reader.read(offset, length) };
}

function toReader(contents: FileContents): RangeReader | undefined {
  if (typeof contents === 'string') return bytesReader(new TextEncoder().encode(contents));
  if (contents instanceof ArrayBuffer) return bytesReader(new Uint8Array(contents));
  if (ArrayBuffer.isView(contents)) {
    return bytesReader(new Uint8Array(contents.buffer, contents.byteOffset, contents.byteLength));
  }
  if (isBlob(contents)) return blobReader(contents);
  return typeof contents?.read === 'function' ? contents : undefined;
}

function isBlob(value: unknown): value is BlobLike {
  const blob = value as Partial<BlobLike> | null | undefined;
  return typeof blob?.slice === 'function' && typeof blob.size === 'number';
}

function bytesReader(bytes: Uint8Array): RangeReader {
  return { size: bytes.length, read: (offset, length) => bytes.subarray(offset, offset + length) };
}

function blobReader(blob: BlobLike): RangeReader {
  return {
    size: blob.size,
    read: async (offset, length) =>
      new Uint8Array(await blob.slice(offset, offset + length).arrayBuffer()),
  };
}
