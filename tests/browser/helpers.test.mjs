// A large trace is indexed on several workers, with the same outcome as on one.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pageTest } from '../support-js/page/page-test.mjs';
import { BIN } from '../support-js/programs.mjs';
import { writeFolder } from '../support-js/traces.mjs';

const run = (program, ...words) =>
  execFileSync(join(BIN, program), words, { encoding: 'utf8', stdio: 'pipe' });

const sent = writeFolder({});
const board = join(sent, 'board');
const raw = ['--file', join(sent, 'stream'), '--metadata', join(sent, 'metadata')];
run('hw-bridge', 'simulate', ...raw, '--duration', '2200s');
run('hw-bridge', 'capture', ...raw, '-o', board);
const { events, losses } = JSON.parse(run('ctf', 'info', board, '--json'));

/** Counts the helpers, and notes the size of each result. They run `script` in place of their own. */
async function watchHelpers(page, script) {
  const worker = page.workers()[0] ?? (await page.waitForEvent('worker'));
  await worker.evaluate(() => {
    Object.defineProperty(navigator, 'hardwareConcurrency', { value: 4 });
    globalThis.results = [];
    globalThis.MessageChannel = class extends MessageChannel {
      constructor() {
        super();
        const note = ({ data }) => data?.result && results.push(data.result.length);
        this.port1.addEventListener('message', note);
      }
    };
  });
  await page.evaluate((script) => {
    globalThis.helpers = { started: 0, ended: 0 };
    globalThis.Worker = class extends Worker {
      constructor(own, options) {
        super(script ? URL.createObjectURL(new Blob([script])) : own, options);
        this.addEventListener('error', (event) => event.preventDefault());
        helpers.started++;
      }
      terminate() {
        helpers.ended++;
        super.terminate();
      }
    };
  }, script);
  return async () => ({
    ...(await page.evaluate(() => globalThis.helpers)),
    results: await worker.evaluate(() => globalThis.results),
  });
}

async function assertWhole(viewer, page) {
  await viewer.drop(board);
  await page.locator('.overview[aria-busy=false]').waitFor();
  assert.equal(await viewer.eventCount(), events);
  const lost = losses.lost_events.toLocaleString('en');
  await page.getByRole('button', { name: new RegExp(`Data is missing: ${lost} events`) }).waitFor();
  await page.keyboard.press('End');
  await page.locator(`#event-${events}[aria-selected=true]`).waitFor();
}

pageTest('helpers scan a large trace, and end with the index', async (viewer, page) => {
  const helpers = await watchHelpers(page);
  await assertWhole(viewer, page);
  const { started, ended, results } = await helpers();
  assert.deepEqual([started, ended], [2, 2]);
  assert.ok(results.length >= 3 && results.every((bytes) => bytes > 0), String(results));
});

pageTest('the index does without helpers that cannot start', async (viewer, page) => {
  const helpers = await watchHelpers(page, 'throw new Error("planted")');
  await assertWhole(viewer, page);
  const { started, ended, results } = await helpers();
  assert.deepEqual([started, ended, results], [2, 2, []]);
  viewer.errors = viewer.errors.filter((error) => !error.includes('planted'));
});
