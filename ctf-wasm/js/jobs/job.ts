// The decoder does no I/O: its jobs ask for ranges of files, and are answered here.

import type { Problem } from '../api/events.js';
import { failedRead, Unavailable } from '../files/failed-read.js';
import type { SourceFile } from '../files/files.js';
import { ReadAhead } from '../files/read-ahead.js';
import { StreamReader } from '../files/stream-reader.js';
import type { ReadRequest, Step } from '../generated/bindings.js';

/**
 * The bytes that were asked for, which last until the next answer for the same `job`. If they cannot
 * be read it throws, and a job that is left unanswered asks for them again.
 */
export async function answer(
  { file, offset, length }: ReadRequest,
  files: readonly SourceFile[],
  job?: Job,
): Promise<Uint8Array> {
  const source = files[file] as SourceFile;
  try {
    const bytes = await read(source, offset, length, job);
    if (!(bytes instanceof Uint8Array)) throw new TypeError('its source gave no bytes');
    if (bytes.length !== length) throw new Unavailable('its size changed while it was read');
    return bytes;
  } catch (cause) {
    throw failedRead(source.path, cause);
  }
}

function read(source: SourceFile, offset: number, length: number, job: Job | undefined) {
  if (job && source.stream) return readersOf(job).streams.read(source, offset, length);
  if (job && source.readInto) return readersOf(job).ahead.read(source.readInto, offset, length);
  return source.read(offset, length);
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

/** As `src/full/job.rs` describes it. Jobs differ in what their `step` takes. */
export interface Job {
  fill(answer: Uint8Array | string): void;
  progress(): number;
  problems(): Problem[];
}

/** A job that has one result. */
export interface PlainJob extends Job {
  step(): Step;
}
