// What build.mjs supplies.

declare const WORKER_SOURCE: string;

declare module '*.tar.xz' {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}

declare module 'ctf-wasm/ctf.wasm' {
  const gzipped: Uint8Array<ArrayBuffer>;
  export default gzipped;
}

declare module '*.toml' {
  const text: string;
  export default text;
}
