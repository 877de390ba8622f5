// What build.mjs supplies.

declare const WORKER_SOURCE: string;
/** `ctf.wasm`, gzipped and in base 64. The page passes it on to its workers. */
declare const DECODER_GZIP: string;

declare module '*.tar.xz' {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}

declare module '*.toml' {
  const text: string;
  export default text;
}
