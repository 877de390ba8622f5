// The tutorial's steps in the browser. With SCREENSHOTS set to a folder, it leaves its pictures there.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { captured, contentsOf, simulated } from '../support-js/captures.mjs';
import { press } from '../support-js/page/connecting.mjs';
import { browser, pageTest } from '../support-js/page/page-test.mjs';
import { VIEWER_URL, Viewer } from '../support-js/page/viewer.mjs';
import { BIN } from '../support-js/programs.mjs';
import { ROOT, writeFolder } from '../support-js/traces.mjs';

/** About what the board sends in the tutorial's ten seconds. */
const EVENTS = 37_000;

async function picture(page, name) {
  if (!process.env.SCREENSHOTS) return;
  await page.mouse.move(0, 0);
  await page.locator('.remark:empty').waitFor({ state: 'attached' });
  await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

/** Runs the Makefile's own recipe with the tests' bridge, which may have no viewer built in. */
async function startDemo(context) {
  const viewer = `--viewer '${fileURLToPath(VIEWER_URL)}'`;
  const script = `#!/bin/sh
[ "$1" != capture ] || set -- "$@" ${viewer}
exec '${join(BIN, 'hw-bridge')}' "$@"
`;
  const folder = writeFolder({ bridge: script });
  chmodSync(join(folder, 'bridge'), 0o755);
  const places = [`DEMO=${join(folder, 'demo')}`, `DEMO_BRIDGE=${join(folder, 'bridge')}`];
  const make = spawn('make', ['--silent', '--old-file=demo-build', 'demo', ...places], {
    cwd: ROOT,
    env: { ...process.env, MAKEFLAGS: '' },
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
  });
  const ended = once(make, 'close');
  context.after(async () => {
    if (make.exitCode === null) process.kill(-make.pid, 'SIGINT');
    await ended;
  });
  const failed = ended.then(([status]) => `make exited with ${status}`);
  const url = await Promise.race([once(createInterface(make.stdout), 'line').then(String), failed]);
  assert.match(url, /^http:\/\/127\.0\.0\.1:/);
  return url;
}

test('the demo shows its bug in two clicks', async (context) => {
  const viewer = await Viewer.open(browser, { url: await startDemo(context) });
  const { page } = viewer;
  await page.waitForFunction(
    (least) =>
      Number.parseInt(document.querySelector('.summary')?.textContent.replace(',', ''), 10) > least,
    EVENTS,
    { timeout: 120_000 },
  );
  await picture(page, 'live');
  await press(page, 'Stop capture');
  await page.getByRole('button', { name: '1 finding: priority-inversion' }).click();
  await page.locator('.why[aria-busy=true]').waitFor({ state: 'detached' });
  await page.locator('.culprit').first().waitFor();
  assert.deepEqual(await viewer.timeline.parts(), {
    control: 'waits',
    spi: 'lock',
    storage: 'holder',
    fft: 'culprit',
  });
  await picture(page, 'finding');
  assert.deepEqual(viewer.errors, []);
  await page.close();
});

pageTest('the bug is new beside the fixed firmware', async (viewer, page) => {
  const [fixed, buggy] = ['fixed', 'buggy'].map((build) => {
    const files = contentsOf(captured(simulated('10s', '--firmware', build)));
    return writeFolder(files, build);
  });
  await viewer.drop(fixed);
  await viewer.tab('Compare');
  await viewer.drop(buggy);
  await page.getByText(/^new priority-inversion: control waited/).waitFor();
  const figures = page.getByRole('table', { name: 'Significant changes' }).locator('tbody th');
  const first = (await figures.allTextContents()).slice(0, 2);
  assert.deepEqual(first, ['max(wait(spi))', 'max(response(control))']);
  await picture(page, 'compare');
});
