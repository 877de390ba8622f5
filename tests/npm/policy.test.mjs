// The package and `ctf` decide alike what a listing holds and what may be replaced.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { zip } from '../support-js/archives.mjs';
import { NOTES, utf16, YAML } from '../support-js/folders.mjs';
import { openTrace } from '../support-js/installed.mjs';
import { BIN } from '../support-js/programs.mjs';
import { RTOS, writeFolder } from '../support-js/traces.mjs';

const metadata = readFileSync(join(RTOS, 'metadata'), 'utf8');
const stream = readFileSync(join(RTOS, 'stream_0_0'));

function ctf(...words) {
  return spawnSync(join(BIN, 'ctf'), words, { encoding: 'utf8' });
}

/** Without the file that it names first, and the advice that only one of the two gives. */
function causeIn(message) {
  return message
    .trim()
    .replace(/^(error: )?\/[^:]*: /, '')
    .replace(/; (to name the metadata|open the whole of|--force|the option `overwrite`).*/, '');
}

test('both find metadata by its content, or give the same reason and advice', async () => {
  const { events } = JSON.parse(ctf('info', writeFolder({ metadata, stream }), '--json').stdout);
  assert.ok(events > 0);
  const raw = { 'uart.bin': stream, 'board.tsdl': metadata };
  for (const [files, names, expected] of [
    [raw, [''], events],
    [raw, ['uart.bin', 'board.tsdl'], events],
    [{ 'run.zip': zip(raw) }, ['run.zip'], events],
    [{ ...raw, 'board.tsdl': utf16(metadata), ...NOTES }, [''], events],
    [raw, ['uart.bin'], /a stream needs its `metadata` with it$/],
    [raw, ['board.tsdl'], /if it is .*board.tsdl, rename that$/],
    [{ ...raw, old: metadata }, [''], /board.tsdl and .*old all look like metadata/],
    [{ stream }, [''], /^there is no file named `metadata` in this folder or under it$/],
    [{ stream, 'config.yaml': YAML }, [''], /barectf generate/],
    [{ 'run.zip': zip({ stream }) }, ['run.zip'], /in this archive$/],
    [{ stream, metadata: utf16(metadata).subarray(2) }, [''], /UTF-16 without a byte order mark/],
    [{ 'a.json': utf16('{"metadata": ""}').subarray(2) }, ['a.json'], /UTF-16 without a byte/],
  ]) {
    const folder = writeFolder(files);
    const paths = names.map((name) => join(folder, name));
    const { status, stdout, stderr } = ctf('info', ...paths, '--json');
    const ours = await openTrace(paths).then(
      async (trace) => (await trace.count()).events,
      ({ message }) => causeIn(message),
    );
    assert.equal(ours, status === 0 ? JSON.parse(stdout).events : causeIn(stderr));
    if (expected instanceof RegExp) assert.match(ours, expected);
    else assert.equal(ours, expected);
  }
});

test('both replace the same folders, and give the same reason for the others', async () => {
  const trace = await openTrace(RTOS);
  for (const [files, to, overwrite, expected] of [
    [{ metadata, stream, 'index/stream.idx': 'x' }, 'ctf2', true, /^replaced$/],
    [{ 'tick.parquet': 'PAR1', 'a/b.json': '{\n  "metadata": ""}' }, 'ctf2', true, /^replaced$/],
    [{ metadata, stream, 'notes.txt': 'Run 3' }, 'ctf2', true, /has other things/],
    [{ metadata, stream, 'src/main.c': 'int x;' }, 'ctf2', true, /has other things/],
    [{ metadata, stream }, 'ctf2', false, /^it exists$/],
    [{ metadata, stream }, 'vcd', true, /it is a folder/],
    [{}, 'ctf2', false, /^replaced$/],
  ]) {
    const options = ['--to', to, ...(overwrite ? ['--force'] : [])];
    const { status, stderr } = ctf('convert', RTOS, writeFolder(files), ...options);
    const ours = await trace.save(writeFolder(files), { to, overwrite }).then(
      () => 'replaced',
      ({ message }) => causeIn(message),
    );
    assert.equal(ours, status === 0 ? 'replaced' : causeIn(stderr));
    assert.match(ours, expected);
  }
});
