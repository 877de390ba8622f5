// Files that the caller hands over.

import type { BlobLike, FileBytes, FileContents, RangeReader } from '../api/sources.js';
import type { SourceFile } from './files.js';

export function toSourceFile([path, contents]: [string, FileContents]): SourceFile {
  const reader = toReader(contents);
  if (!reader || !Number.isSafeInteger(reader.size) || reader.size < 0) {
    throw new TypeError(`${path}: expected bytes, a string, a Blob, or { size, read }`);
  }
  const read = (offset: number, length: number) => reader.read(offset, length);
  // The caller's own reader may well be on a network.
  const file = { path, size: reader.size, read, isRemote: reader === contents };
  if (typeof Blob === 'function' && contents instanceof Blob) {
    return { ...file, stream: (start, end) => contents.slice(start, end).stream() };
  }
  if (!isBlob(contents)) return file;
  return { ...file, readInto: async (offset, room) => read(offset, room.length) };
}

export function isFileBytes(value: unknown): value is FileBytes {
  return typeof value === 'object' && toReader(value as FileBytes) !== undefined;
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

export function isBlob(value: unknown): value is BlobLike {
  const blob = value as Partial<BlobLike> | null | undefined;
  return typeof blob?.slice === 'function' && typeof blob.size === 'number';
}

function bytesReader(bytes: Uint8Array): RangeReader {
  return { size: bytes.length, read: (offset, length) => bytes.subarray(offset, offset + length) };
}

export function blobReader(blob: BlobLike): RangeReader {
  return {
    size: blob.size,
    async read(offset, length) {
      const reading = blob.slice(offset, offset + length).arrayBuffer();
      return new Uint8Array(await reading.catch(explain));
    },
  };
}

/** A `File` is only good while the file stays as it was, but browsers blame permissions. */
function explain(cause: unknown): never {
  if (!['NotReadableError', 'NotFoundError'].includes(Object(cause).name)) throw cause;
  const message = 'it has changed or gone since it was chosen, or may not be read; open it again';
  throw new Error(message, { cause });
}
