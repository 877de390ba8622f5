// The page holds the decoder once, compressed: unpacking it is quicker than parsing it as script.

import { loadDecoder } from 'ctf-wasm/unstable';
import { unpack } from './unpack.js';

/** They are let go once they are compiled. An instance that fails is made again from its module. */
let bytes = unpack(DECODER_GZIP, 'gzip');

/** Starts this thread's instance, unless it is running. Even paths and times need it. */
export async function startDecoder(): Promise<void> {
  await loadDecoder(await bytes);
  bytes = Promise.resolve(new Uint8Array());
}
