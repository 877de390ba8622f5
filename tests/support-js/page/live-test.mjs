// A page that follows the real `hw-bridge`, to which a test sends the simulated board's packets.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { writeFolder } from '../traces.mjs';
import { BIN, serveCapture, simulate } from './bridge.mjs';
import { browser } from './page-test.mjs';
import { Viewer } from './viewer.mjs';

export const { metadata, packets } = simulate('4s');

/** What the board sends between two shares of its run. */
export function part(from, to) {
  return Buffer.concat(packets.slice(from * packets.length, to * packets.length));
}

/** What `ctf` prints of these bytes, split as the bridge splits them. */
export function eventsIn(bytes, ...options) {
  const folder = writeFolder({ raw: bytes });
  const run = (program, ...words) =>
    execFileSync(join(BIN, program), words, { cwd: folder, stdio: 'pipe', maxBuffer: 1e8 });
  run('hw-bridge', 'capture', '--file', 'raw', '--metadata', metadata, '-o', 'out');
  return String(run('ctf', 'print', '--format', 'jsonl', 'out', ...options))
    .trim()
    .split('\n')
    .map(JSON.parse);
}

export function liveTest(name, options, act) {
  test(name, async (context) => {
    const folder = join(writeFolder({}), 'run');
    const served = await serveCapture(metadata, folder, ...options);
    context.after(() => served.bridge.kill('SIGKILL'));
    const viewer = await Viewer.open(browser, { url: served.url });
    context.after(() => viewer.page.close());
    const bar = viewer.page.getByRole('region', { name: 'Capture' });
    await act({ ...served, folder, viewer, page: viewer.page, bar });
    assert.deepEqual(
      viewer.errors.filter((error) => !/ERR_CONNECTION|ERR_EMPTY|40[34]|410/.test(error)),
      [],
    );
  });
}

export function expectCount(viewer, count) {
  const text = RegExp(`^${count.toLocaleString('en-US')} events ·`);
  return viewer.page.locator('.summary').filter({ hasText: text }).waitFor();
}
