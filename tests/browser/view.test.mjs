// `ctf view`

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { zip } from '../support-js/archives.mjs';
import { board } from '../support-js/board.mjs';
import { writeKernel } from '../support-js/kernel.mjs';
import { browser } from '../support-js/page/page-test.mjs';
import { VIEWER_URL, Viewer } from '../support-js/page/viewer.mjs';
import { BIN } from '../support-js/programs.mjs';
import { POINTERS, POINTERS_ELF, ticks, writeFolder } from '../support-js/traces.mjs';

const CTF = join(BIN, 'ctf');
const PAGE = ['--viewer', fileURLToPath(VIEWER_URL)];

async function view(context, ...words) {
  const program = spawn(CTF, ['view', ...words, ...PAGE, '--no-open'], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  context.after(() => program.kill('SIGKILL'));
  const failed = once(program, 'exit').then(([status]) => `ctf view exited with ${status}`);
  const url = await Promise.race([
    once(createInterface(program.stdout), 'line').then(String),
    failed,
  ]);
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  const viewer = await Viewer.open(browser, { url });
  context.after(() => viewer.page.close());
  return { program, url, viewer, page: viewer.page };
}

test('it opens a trace with its rules, and ends at Ctrl-C', async (context) => {
  const [trace, rules] = writeKernel();
  const { program, viewer, page } = await view(context, trace, '--rules', rules);
  await page.getByRole('button', { name: '1 finding: priority-inversion' }).waitFor();
  assert.deepEqual(viewer.errors, []);
  program.kill('SIGINT');
  assert.deepEqual(await once(program, 'exit'), [0, null]);
});

test('it names addresses, in the one trace that a program is for', async (context) => {
  const { viewer, page } = await view(
    context,
    POINTERS,
    writeFolder(board()),
    '--elf',
    `pointers=${POINTERS_ELF}`,
  );
  await viewer.eventCount();
  await page.getByLabel('Find lanes').fill('sensor_thread');
  await page
    .getByLabel(/^Threads: .*sensor_thread/)
    .first()
    .waitFor();
});

test('it takes archives, raw streams and files larger than a range', async (context) => {
  const { metadata, stream } = board();
  const folder = writeFolder({ 'b.zip': zip(board()), 'raw.bin': stream, 'b.tsdl': metadata });
  for (const [events, ...words] of [
    [699, join(folder, 'b.zip')],
    [699, join(folder, 'raw.bin'), '--metadata', join(folder, 'b.tsdl')],
    [1_000_000, writeFolder(ticks(5000))],
  ]) {
    assert.equal(await (await view(context, ...words)).viewer.eventCount(), events);
  }
});

test('it serves only the trace, and only with the token and its own name', async (context) => {
  const { url } = await view(
    context,
    writeFolder({ ...board(), '.secret': 'x', 'notes/a.txt': 'y' }),
  );
  const statusOf = async (address, headers) =>
    (await once(get(address, { headers }), 'response'))[0].resume().statusCode;
  const { files } = await (await fetch(`${url}listing`)).json();
  assert.deepEqual(files.map(({ path }) => path).sort(), ['trace/metadata', 'trace/stream']);
  assert.equal(await statusOf(`${url}files/1`), 200);
  assert.equal(await statusOf(`${url}files/2`), 404);
  assert.equal(await statusOf(new URL('/files/1', url)), 403);
  assert.equal(await statusOf(`${url}files/1`, { host: 'example.test' }), 403);
});

test('it refuses rules with a mistake, and what is no trace', () => {
  const rules = join(writeFolder({ 'r.toml': '[[assert]]\nthat = "max("' }), 'r.toml');
  const said = (...words) =>
    String(spawnSync(CTF, ['view', ...words, ...PAGE], { timeout: 20_000 }).stderr);
  assert.match(said(writeFolder(board()), '--rules', rules), /r\.toml:2:8: /);
  assert.match(said(rules), /^error: .*r\.toml/);
});

const skip = process.platform !== 'linux' && 'only xdg-open can be stood in for';

test('on a desktop it opens an address that leads to the page once', { skip }, async (context) => {
  const folder = writeFolder({
    'xdg-open': '#!/bin/sh\necho "$1" > "$0.new" && mv "$0.new" "$0.url"',
  });
  const opener = join(folder, 'xdg-open');
  chmodSync(opener, 0o755);
  const env = { ...process.env, DISPLAY: ':9', PATH: `${folder}:${process.env.PATH}` };
  const program = spawn(CTF, ['view', writeFolder(board()), ...PAGE], { env });
  context.after(() => program.kill('SIGKILL'));
  const [url] = await once(createInterface(program.stdout), 'line');
  for (let tries = 0; tries < 200 && !existsSync(`${opener}.url`); tries++)
    await new Promise((resolve) => setTimeout(resolve, 50));
  const opened = readFileSync(`${opener}.url`, 'utf8').trim();
  assert.notEqual(opened, url);
  assert.equal((await fetch(opened)).url, url);
  assert.equal((await fetch(opened)).status, 403);
});
