// The page holds the decoder once, compressed: unpacking it is quicker than parsing it as script.

import { loadDecoder } from 'ctf-wasm/unstable';

async function unpack(): Promise<ArrayBuffer> {
  const text = atob(DECODER_GZIP);
  const gzipped = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) gzipped[index] = text.charCodeAt(index);
  const stream = new Response(gzipped).body?.pipeThrough(new DecompressionStream('gzip'));
  return new Response(stream).arrayBuffer();
}

const bytes = unpack();

/** Starts this thread's instance, unless it is running. The package's functions need it. */
export async function startDecoder(): Promise<void> {
  await loadDecoder(await bytes);
}
