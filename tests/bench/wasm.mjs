// The decoder as WebAssembly: `node wasm.mjs sum TRACE MODULE`, or `node wasm.mjs scan TRACE`.

import { readFileSync } from 'node:fs';
import { WASI } from 'node:wasi';
import { openTrace } from 'ctf-wasm';

const [mode, path, module] = process.argv.slice(2);

/** The npm package has no visitors, so this is `sum_integers.rs` built for WASI. */
async function sum() {
  const wasi = new WASI({
    version: 'preview1',
    args: ['sum', '/trace'],
    preopens: { '/trace': path },
  });
  const { instance } = await WebAssembly.instantiate(readFileSync(module), wasi.getImportObject());
  process.exitCode = wasi.start(instance);
}

async function scan() {
  const { events } = await (await openTrace(path)).summary();
  console.log(`${events} events`);
}

const before = process.cpuUsage();
await { sum, scan }[mode]();
const { user, system } = process.cpuUsage(before);
console.log(`CPU ${(user + system) / 1e6} s`);
