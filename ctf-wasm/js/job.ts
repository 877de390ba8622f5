// The decoder does no I/O: its jobs ask for ranges of files, and are answered here.

import type { ReadRequest } from './generated/bindings.js';
import { messageOf } from './problem.js';
import type { SourceFile } from './source.js';

/** The bytes that were asked for, or the reason why they cannot be read. */
export async function answer(
  request: ReadRequest,
  files: readonly SourceFile[],
): Promise<Uint8Array | string> {
  const { file, offset, length } = request;
  request.free();
  try {
    return await (files[file] as SourceFile).read(offset, length);
  } catch (cause) {
    return messageOf(cause);
  }
}

export interface Job {
  request(): ReadRequest | undefined;
  fill(answer: Uint8Array | string): void;
  progress(): number;
}
