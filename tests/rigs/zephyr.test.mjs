// A real Zephyr's 20 s, with its late-written events, through a pseudo-terminal to the page.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { printed } from '../support-js/captures.mjs';
import { boardTest } from '../support-js/page/board-test.mjs';
import { connect, press, untilCapturing, untilEnded } from '../support-js/page/connecting.mjs';
import { browser } from '../support-js/page/page-test.mjs';
import { tellBoard } from '../support-js/page/scripted-board.mjs';
import { VIEWER_URL, Viewer } from '../support-js/page/viewer.mjs';
import { BIN } from '../support-js/programs.mjs';
import { ROOT, writeFolder } from '../support-js/traces.mjs';

const RECORDING = join(process.env.SHARED, 'truth/recordings/zephyr/fast/trace');
const metadata = join(RECORDING, 'metadata');
const bytes = readFileSync(join(RECORDING, 'stream_0'));
const SUMMARY = `${printed(RECORDING).length.toLocaleString('en-US')} events · 20.000 s ·`;

function untilWhole({ page }) {
  return page.locator('.summary[aria-busy=false]').getByText(SUMMARY).waitFor();
}

async function firstLine(output) {
  const [line] = await once(createInterface(output), 'line');
  return line;
}

test('through hw-bridge it lasts 20.000 s, as it is served and as a folder', async (context) => {
  const line = spawn('python3', [join(ROOT, 'tests/support-js/page/serial_line.py')]);
  context.after(() => line.kill());
  const folder = join(writeFolder({}), 'zephyr');
  const link = ['--serial', await firstLine(line.stdout), '--metadata', metadata];
  const serving = ['--serve', '--viewer', fileURLToPath(VIEWER_URL)];
  const bridge = spawn(join(BIN, 'hw-bridge'), ['capture', ...link, '-o', folder, ...serving]);
  context.after(() => bridge.kill('SIGKILL'));
  // Bytes that come before the port is set up are discarded.
  const isListening = new Promise((resolve) =>
    createInterface(bridge.stderr).on('line', (said) => said.startsWith('Capturing') && resolve()),
  );
  const served = await Viewer.open(browser, { url: await firstLine(bridge.stdout) });
  await isListening;
  line.stdin.write(bytes);
  await untilWhole(served);
  await press(served.page, 'Stop capture');
  await served.page.getByText('it was stopped').waitFor();
  await untilWhole(served);
  assert.deepEqual(served.errors, []);
  await served.page.close();
  bridge.kill('SIGINT');
  assert.deepEqual(await once(bridge, 'exit'), [0, null]);

  assert.deepEqual(printed(folder), printed(RECORDING));
  const dropped = await Viewer.open(browser);
  await dropped.drop(folder);
  await untilWhole(dropped);
  assert.equal(await dropped.page.locator('.loss-bar, .warning-bar').count(), 0);
  assert.deepEqual(dropped.errors, []);
});

boardTest('so it does in the page’s own capture', { kind: 'serial' }, async (viewer, page) => {
  await connect(viewer, { metadata });
  await untilCapturing(page);
  await tellBoard(page, { bytes });
  await untilWhole(viewer);
  await press(page, 'Stop capture');
  await untilEnded(page);
  await untilWhole(viewer);
});
