// The decoder does no I/O: its jobs ask for ranges of files, and are answered here.

import type { SourceFile } from './files.js';
import type { ReadRequest } from './generated/bindings.js';
import { messageOf } from './problem.js';
import { ReadAhead } from './read-ahead.js';
import { StreamReader } from './stream-reader.js';

/** The bytes that were asked for, or the reason why they cannot be read. They last until
 * the next answer for the same `job`. */
export async function answer(
  request: ReadRequest,
  files: readonly SourceFile[],
  job?: Job,
): Promise<Uint8Array | string> {
  const { file, offset, length } = request;
  request.free();
  try {
    const source = files[file] as SourceFile;
    if (job && source.stream) return await readersOf(job).streams.read(source, offset, length);
    if (job && source.readInto)
      return await readersOf(job).ahead.read(source.readInto, offset, length);
    return await source.read(offset, length);
  } catch (cause) {
    return messageOf(cause);
  }
}

const readers = new WeakMap<object, { ahead: ReadAhead; streams: StreamReader }>();

function readersOf(job: Job) {
  const its = readers.get(job) ?? { ahead: new ReadAhead(), streams: new StreamReader() };
  readers.set(job, its);
  return its;
}

/** Gives up the buffers and the open streams of a job that needs no more bytes. */
export function endReading(job: object): void {
  readers.get(job)?.streams.close();
  readers.delete(job);
}

export interface Job {
  request(): ReadRequest | undefined;
  fill(answer: Uint8Array | string): void;
  progress(): number;
}
