import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { installWithNpm, PROJECT, readAll } from '../support-js/installed.mjs';
import { assertExampleOutput, EXAMPLES } from '../support-js/manual.mjs';
import { mixed } from '../support-js/mixed.mjs';
import { BIN } from '../support-js/programs.mjs';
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

/** As TypeScript source. */
function literal(value) {
  if (typeof value === 'bigint') return `${value}n`;
  if (value instanceof Uint8Array) return 'new Uint8Array()';
  if (Array.isArray(value)) return `[${value.map(literal)}]`;
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return String(value);
  const members = Object.entries(value).map(([key, part]) => `[${literal(key)}]: ${literal(part)}`);
  return `{ ${members} }`;
}

const typesOf = (trace) => run({}, join(BIN, 'ctf'), 'metadata', trace, '--to', 'typescript');

test('the generated types narrow by the name', () => {
  const source = `
    import { openTrace, type Trace, type TraceEvent } from 'ctf-wasm';
    import type { TypedEvent } from './events.mjs';
    const trace = await openTrace<TypedEvent>('boot');
    for await (const event of trace.events()) {
      if (event.name === 'isr_enter') console.log(event.payload.irq.value + 1, event.timeNs + 1n);
      // @ts-expect-error
      if (event.name === 'adc_sample') console.log(event.payload.irq);
      // @ts-expect-error
      if (event.name === 'isr_entre') break;
      console.log(event satisfies TraceEvent);
    }
    export const plain: Awaited<ReturnType<typeof openTrace>> = (await openTrace('boot')) satisfies Trace;
    export const name: string | undefined = (await plain.at(0))?.name;`;
  assert.equal(
    run({ 'events.mts': typesOf(RTOS), 'typed.mts': source }, tsc, ...STRICT, 'typed.mts'),
    '',
  );
});

test('the generated types are those of the decoded events, whatever their names', async () => {
  const hostile = String.raw`event { name = "a\"; */ \\ \n\xe2\x80\xa8"; fields := struct { string s; }; };`;
  const odd = {
    metadata: `/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; }; ${hostile}`,
  };
  const fixtures = ['prop/sensors', 'ctf2/sensors'].map((path) => join(ROOT, 'fixtures', path));
  const files = { 'odd.mts': typesOf(writeFolder(odd)) };
  for (const [index, trace] of [RTOS, writeFolder(mixed(300)), ...fixtures].entries()) {
    const { events } = await readAll(trace);
    const all = events
      .slice(0, 300)
      .map((event) => `{ toJSON: () => ({}), ${literal(event).slice(1)}`);
    assert.ok(all.length > 0);
    files[`values${index}.mts`] = `${typesOf(trace)}\nexport const all: TypedEvent[] = [${all}];`;
  }
  assert.equal(run(files, tsc, ...STRICT, ...Object.keys(files)), '');
});
