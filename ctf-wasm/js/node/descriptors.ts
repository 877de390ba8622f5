// Reading files in Node. All traces share a few descriptors, however many streams they have.

import { type FileHandle, open } from 'node:fs/promises';
import { concurrencyLimit } from '../async/turns.js';

/** Together, well under the 256 that some systems allow a process. */
const BUSY_FILES = 16;
const IDLE_FILES = 48;
/** Idle files are closed after this long, so that a trace that is never closed holds none. */
const IDLE_MS = 1000;

const inTurn = concurrencyLimit(BUSY_FILES);
/** The open files by their readers, the least recently used first. */
const idle = new Map<object, FileHandle>();
let timer: NodeJS.Timeout | undefined;

export function fileReader(
  path: string,
): (offset: number, room: Uint8Array) => Promise<Uint8Array> {
  const read = (offset: number, room: Uint8Array) =>
    inTurn(async () => {
      const file = take(read) ?? (await open(path));
      try {
        return await readFully(file, offset, room);
      } finally {
        await putBack(read, file);
      }
    });
  return read;
}

/** Gives fewer bytes only at the end of the file. */
export async function readFully(
  file: FileHandle,
  offset: number,
  bytes: Uint8Array,
): Promise<Uint8Array> {
  const { length } = bytes;
  let filled = 0;
  while (filled < length) {
    const { bytesRead } = await file.read(bytes, filled, length - filled, offset + filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return bytes.subarray(0, filled);
}

export function closeIdleFiles(): void {
  for (const reader of idle.keys()) close(take(reader));
}

function take(reader: object): FileHandle | undefined {
  const file = idle.get(reader);
  idle.delete(reader);
  return file;
}

function putBack(reader: object, file: FileHandle): Promise<void> | undefined {
  const [oldest = reader] = idle.keys();
  const spare = take(reader) ?? (idle.size >= IDLE_FILES ? take(oldest) : undefined);
  idle.set(reader, file);
  timer = timer?.refresh() ?? setTimeout(closeIdleFiles, IDLE_MS).unref();
  return close(spare);
}

function close(file: FileHandle | undefined): Promise<void> | undefined {
  // It was only read, so nothing is lost if this fails.
  return file?.close().catch(() => {});
}
