// The page holds the decoder compressed: unpacking it is quicker than parsing it as script.

import gzipped from 'ctf-wasm/ctf.wasm';

const unpacked = new Response(gzipped).body?.pipeThrough(new DecompressionStream('gzip'));

export const decoderBytes: Promise<ArrayBuffer> = new Response(unpacked).arrayBuffer();
