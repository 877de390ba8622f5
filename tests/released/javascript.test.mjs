// The released JavaScript examples, in a project that has today's package.

import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { captured, LOSSLESS, printed, simulated } from '../support-js/captures.mjs';
import { PROJECT } from '../support-js/installed.mjs';
import { programOf } from '../support-js/manual.mjs';
import { serve } from '../support-js/server.mjs';
import { POINTERS_ELF, ROOT, RTOS, ticks } from '../support-js/traces.mjs';
import { blocksOf, PAGES } from './examples.mjs';

cpSync(RTOS, join(PROJECT, 'boot'), { recursive: true });
cpSync(POINTERS_ELF, join(PROJECT, 'boot.elf'));
const PROGRAM = programOf(PAGES.get('javascript.md'));

/** It does not block, since a server of this process may have to answer. */
async function outputOf(program) {
  writeFileSync(join(PROJECT, 'example.mjs'), program);
  const options = { cwd: PROJECT, timeout: 60_000 };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['example.mjs'], options);
  assert.equal(stderr, '');
  return stdout;
}

test('javascript.md prints what it did with the released package', async () => {
  const released = readFileSync(new URL('javascript-output.txt', import.meta.url), 'utf8');
  // The changelog tells that the shares of threads come from a new model.
  const withoutShares = (text) => text.replace(/\d+%$/gm, '%');
  assert.equal(withoutShares(await outputOf(PROGRAM)), withoutShares(released));
});

test('javascript.md passes strict TypeScript', () => {
  writeFileSync(join(PROJECT, 'typed.mjs'), PROGRAM);
  const flags = '--strict --noEmit --module nodenext --target es2022 --allowJs --checkJs typed.mjs';
  const options = { cwd: PROJECT, encoding: 'utf8' };
  assert.equal(execFileSync(join(ROOT, 'node_modules/.bin/tsc'), flags.split(' '), options), '');
});

test('live.md follows a capture to its end', async () => {
  const link = simulated(LOSSLESS);
  writeFileSync(
    link.metadata,
    readFileSync(link.metadata, 'utf8').replace('name = log;', 'name = fault;'),
  );
  const folder = captured(link);
  cpSync(folder, join(PROJECT, 'trace'), { recursive: true });
  const output = await outputOf(blocksOf('live.md', 'js')[0]);
  const faults = [...output.matchAll(/^(\d+)n \{ message: /gm)].map(([, time]) => `${time} fault`);
  assert.notEqual(faults.length, 0);
  assert.deepEqual(faults, printed(folder, '--filter', 'name == fault'));
});

test('sources.md reads listed URLs, with a header of its own', async (context) => {
  const { metadata, even, odd } = ticks(1);
  const files = { 'boot/metadata': metadata, 'boot/stream_0': even, 'boot/stream_1': odd };
  const intercept = ({ headers }) => (headers.authorization === 'token' ? undefined : [401, {}]);
  const { url } = await serve(context, files, { intercept });
  const output = await outputOf(`
    import { openTrace } from 'ctf-wasm';
    const authorization = 'token';
    ${blocksOf('sources.md', 'js')[0].replace('https://example.com/', url)}
    console.log((await trace.count()).events, trace.problems.length);`);
  assert.equal(output, '200 0\n');
});
