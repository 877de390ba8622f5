// The decoder does no I/O: its jobs ask for ranges of files, and are answered here.

import type { ReadRequest } from './generated/bindings.js';
import { messageOf } from './problem.js';
import { ReadAhead } from './read-ahead.js';
import type { SourceFile } from './source.js';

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
    return await (job && source.readInto
      ? readerOf(job).read(source.readInto, offset, length)
      : source.read(offset, length));
  } catch (cause) {
    return messageOf(cause);
  }
}

const readers = new WeakMap<Job, ReadAhead>();

function readerOf(job: Job): ReadAhead {
  const reader = readers.get(job) ?? new ReadAhead();
  readers.set(job, reader);
  return reader;
}

export interface Job {
  request(): ReadRequest | undefined;
  fill(answer: Uint8Array | string): void;
  progress(): number;
}
