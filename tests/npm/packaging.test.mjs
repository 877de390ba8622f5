import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { PROJECT } from './installed.mjs';
import { ROOT, ticks, writeFolder } from './traces.mjs';

const TRACE = writeFolder(ticks(1));

/** Writes `files` in the project that has the package, and runs a program there. */
function run(files, program, ...args) {
  for (const [name, contents] of Object.entries(files))
    writeFileSync(join(PROJECT, name), contents);
  const options = { cwd: PROJECT, encoding: 'utf8', maxBuffer: 1 << 24 };
  const { status, stdout, stderr } = spawnSync(program, args, options);
  assert.deepEqual([status, stderr], [0, ''], stdout);
  return stdout;
}

test("the manual's example runs", () => {
  const manual = readFileSync(join(ROOT, 'docs/javascript.md'), 'utf8');
  const [, example] = /```js\n(.*?)```/s.exec(manual);
  const lines = run({ 'example.mjs': example }, process.execPath, 'example.mjs', TRACE).split('\n');
  assert.equal(lines[199], '1700000000000199000n tick { count: 199 }');
});

test('require() works for both entry points', () => {
  const script = `
    const { openTrace } = require('ctf-wasm');
    const { queriesOf } = require('ctf-wasm/unstable');
    openTrace(process.argv[2]).then(async (trace) => {
      console.log((await trace.events().next()).value.name, queriesOf(trace).streamCount);
    });`;
  assert.equal(run({ 'main.cjs': script }, process.execPath, 'main.cjs', TRACE), 'tick 2\n');
});

test('a bundle says that it lacks the decoder, and then takes its bytes', () => {
  const script = `
    import { openTrace } from 'ctf-wasm';
    import wasm from 'ctf-wasm/ctf.wasm';
    await openTrace(process.argv[2]).catch((error) => console.log(error.message));
    const trace = await openTrace(process.argv[2], { wasm });
    console.log((await trace.events().next()).value.name);`;
  const flags = '--bundle --platform=node --target=node20 --format=esm --loader:.wasm=binary';
  const esbuild = join(ROOT, 'node_modules/.bin/esbuild');
  const bundle = run({ 'entry.mjs': script }, esbuild, 'entry.mjs', ...flags.split(' '));
  const output = run({ 'bundle.mjs': bundle }, process.execPath, 'bundle.mjs', TRACE);
  assert.match(output, /^cannot load ctf.wasm.*\ntick\n$/);
});

test('the types hold under strict TypeScript, as ESM and as CommonJS', () => {
  const source = `
    import { openTrace, TraceError, type Value } from 'ctf-wasm';
    import { queriesOf } from 'ctf-wasm/unstable';
    export async function first(source: string | File[] | FileSystemDirectoryHandle) {
      const trace = await openTrace(source);
      // @ts-expect-error
      await openTrace(7);
      for await (const event of trace.events()) {
        const time: bigint | undefined = event.timeNs;
        const count: Value | undefined = event.payload?.count;
        return [time, count, queriesOf(trace).streamCount];
      }
      throw new TraceError(trace.problems[0]);
    }`;
  const flags = '--strict --noEmit --module nodenext --target es2022 typed.mts typed.cts';
  const tsc = join(ROOT, 'node_modules/.bin/tsc');
  assert.equal(run({ 'typed.mts': source, 'typed.cts': source }, tsc, ...flags.split(' ')), '');
});
