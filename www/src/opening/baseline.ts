// Tells saved statistics from the file of a trace.

import { startsLikeBaseline } from 'ctf-wasm/unstable';
import type { InputFile } from '../protocol.js';
import { blobOf } from '../source.js';

const START_BYTES = 4096;

export async function isBaseline([path, file]: InputFile): Promise<boolean> {
  const start = await blobOf(path, file).slice(0, START_BYTES).arrayBuffer();
  return startsLikeBaseline(new Uint8Array(start));
}
