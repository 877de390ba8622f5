// What build.mjs supplies.

declare const WORKER_SOURCE: string;

declare module 'ctf-wasm/ctf.wasm' {
  const bytes: Uint8Array;
  export default bytes;
}
