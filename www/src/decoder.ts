// The page holds the decoder once, compressed: unpacking it is quicker than parsing it as script.

import { loadDecoder } from 'ctf-wasm/unstable';
import { unpack } from './unpack.js';

const bytes = unpack(DECODER_GZIP, 'gzip');

/** Starts this thread's instance, unless it is running. Even paths and times need it. */
export async function startDecoder(): Promise<void> {
  await loadDecoder(await bytes);
}
