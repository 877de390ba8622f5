// The decoder as WebAssembly: `node wasm.mjs sum TRACE MODULE`, or `node wasm.mjs scan TRACE`.
// It prints the CPU time of a first pass, which has the compiling in it, and of the best later one.

import { readFileSync } from 'node:fs';
import { WASI } from 'node:wasi';
import { openTrace } from 'ctf-wasm';

const PASSES = 3;
const [mode, path, modulePath] = process.argv.slice(2);
let module;

/** The npm package has no visitors, so this is `sum_integers.rs` built for WASI. */
async function sum() {
  const preopens = { '/trace': path };
  const wasi = new WASI({ version: 'preview1', args: ['sum', '/trace'], preopens });
  module ??= await WebAssembly.compile(readFileSync(modulePath));
  process.exitCode ||= wasi.start(await WebAssembly.instantiate(module, wasi.getImportObject()));
}

async function scan() {
  const trace = await openTrace(path);
  console.log(`${(await trace.summary()).events} events`);
  trace.close();
}

const seconds = [];
while (seconds.length < PASSES) {
  const before = process.cpuUsage();
  await { sum, scan }[mode]();
  const { user, system } = process.cpuUsage(before);
  seconds.push((user + system) / 1e6);
}
console.log(`CPU ${seconds[0]} ${Math.min(...seconds.slice(1))}`);
