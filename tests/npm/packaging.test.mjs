import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { installWithNpm, PROJECT } from '../support-js/installed.mjs';
import { assertExampleOutput, EXAMPLES } from '../support-js/manual.mjs';
import { POINTERS_ELF, ROOT, RTOS, ticks, writeFolder } from '../support-js/traces.mjs';

installWithNpm();

const TRACE = writeFolder(ticks(1));
cpSync(RTOS, join(PROJECT, 'boot'), { recursive: true });
cpSync(POINTERS_ELF, join(PROJECT, 'boot.elf'));

/** Writes `files` in the project that has the package, and runs a program there. */
function run(files, program, ...args) {
  for (const [name, contents] of Object.entries(files))
    writeFileSync(join(PROJECT, name), contents);
  const options = { cwd: PROJECT, encoding: 'utf8', maxBuffer: 1 << 24 };
  const { status, stdout, stderr } = spawnSync(program, args, options);
  assert.deepEqual([status, stderr], [0, ''], stdout);
  return stdout;
}

const esbuild = join(ROOT, 'node_modules/.bin/esbuild');
const tsc = join(ROOT, 'node_modules/.bin/tsc');
const STRICT = '--strict --noEmit --module nodenext --target es2022'.split(' ');

test("the manual's examples run as ESM", () => {
  assertExampleOutput(run({ 'manual.mjs': EXAMPLES }, process.execPath, 'manual.mjs'));
});

test("the manual's examples run as CommonJS", () => {
  const [, names, body] = /^import (.*?) from 'ctf-wasm';(.*)/s.exec(EXAMPLES);
  const script = `const ${names} = require('ctf-wasm'); (async () => { ${body} })();`;
  assertExampleOutput(run({ 'manual.cjs': script }, process.execPath, 'manual.cjs'));
});

test("the manual's examples run from an esbuild bundle", () => {
  const flags =
    '--bundle --platform=node --target=node20 --format=esm --log-level=warning --outdir=out';
  run(
    { 'manual.mjs': EXAMPLES },
    esbuild,
    'manual.mjs',
    '--out-extension:.js=.mjs',
    ...flags.split(' '),
  );
  cpSync(
    join(PROJECT, 'node_modules/ctf-wasm/dist/package/ctf.wasm'),
    join(PROJECT, 'out/ctf.wasm'),
  );
  assertExampleOutput(run({}, process.execPath, 'out/manual.mjs'));
});

test("the manual's examples pass strict TypeScript", () => {
  assert.equal(
    run({ 'manual.mjs': EXAMPLES }, tsc, ...STRICT, '--allowJs', '--checkJs', 'manual.mjs'),
    '',
  );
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
  const bundle = run({ 'entry.mjs': script }, esbuild, 'entry.mjs', ...flags.split(' '));
  const output = run({ 'bundle.mjs': bundle }, process.execPath, 'bundle.mjs', TRACE);
  assert.match(output, /^cannot load ctf.wasm.*\ntick\n$/);
});

test('the types hold under strict TypeScript, as ESM and as CommonJS', () => {
  const source = `
    import { openTrace, TraceError, type Value } from 'ctf-wasm';
    import { queriesOf } from 'ctf-wasm/unstable';
    import { createDecoder, type TraceEvent } from 'ctf-wasm/lite';
    export const last: Promise<TraceEvent[]> = createDecoder().then((decoder) => decoder.end());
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
  const files = { 'typed.mts': source, 'typed.cts': source };
  assert.equal(run(files, tsc, ...STRICT, ...Object.keys(files)), '');
});

test('the types need neither those of the DOM nor those of Node', () => {
  const source = `
    import { openTrace } from 'ctf-wasm';
    using trace = await openTrace('boot');
    export const count: number = (await trace.count()).events;`;
  const flags = ['--lib', 'es2022,esnext.disposable', '--types', '', 'bare.mts'];
  assert.equal(run({ 'bare.mts': source }, tsc, ...STRICT, ...flags), '');
});
