// The page, when its files cannot be read.

import assert from 'node:assert/strict';
import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { seeded } from '../support-js/flaky.mjs';
import { press } from '../support-js/page/connecting.mjs';
import { browser, pageTest } from '../support-js/page/page-test.mjs';
import { VIEWER_URL, Viewer } from '../support-js/page/viewer.mjs';
import { serve } from '../support-js/server.mjs';
import { ticks, writeFolder } from '../support-js/traces.mjs';

const FILES = ticks(2000);
const EVENTS = 400_000;

const barOf = (page) => page.getByRole('alert').filter({ hasText: 'A read failed.' });

/** Gives the download, or what the dialog says instead. */
async function tryExport(page) {
  let download;
  const take = (its) => {
    download = its;
  };
  page.on('download', take);
  await press(page, 'Export…');
  await page.getByRole('radio', { name: 'VCD' }).check();
  await page.getByRole('button', { name: 'Export', exact: true }).click();
  const outcome = page.getByRole('dialog').getByText(/^Saved|cannot be read/);
  await outcome.waitFor();
  const text = await outcome.innerText();
  if (text.startsWith('Saved')) download ??= await page.waitForEvent('download');
  page.off('download', take);
  await page.getByRole('button', { name: 'Close' }).click();
  return download ? readFileSync(await download.path(), 'utf8') : text;
}

pageTest('a file that has changed gives no count and no export', async (viewer, page) => {
  const folder = writeFolder(FILES);
  await viewer.drop(folder);
  assert.equal(await viewer.eventCount(), EVENTS);
  await viewer.timeline.settle();
  writeFileSync(join(folder, 'odd'), FILES.even);
  utimesSync(join(folder, 'odd'), 1, 1);
  await viewer.filter('count > 5');
  await barOf(page)
    .getByText(/odd: cannot be read: it has changed/)
    .waitFor();
  assert.equal(await page.getByText(/\d match|No event matches/).count(), 0);
  assert.match(await tryExport(page), /odd: cannot be read: it has changed/);

  await viewer.drop(folder);
  await barOf(page).waitFor({ state: 'detached' });
  assert.equal(await viewer.eventCount(), EVENTS);
});

/** Serves the page and a trace, as `ctf-wasm view` does. That share of the reads fails. */
async function servedPage(context, link, random) {
  const meta = '<meta name="trace-listing" content="trace.json"><title>';
  const page = readFileSync(new URL(VIEWER_URL), 'utf8').replace('<title>', meta);
  const files = Object.entries(FILES).map(([path, { length }]) => ({
    path,
    size: length,
    url: path,
  }));
  const listing = JSON.stringify({ name: 'run', files, programs: [], problems: [] });
  const intercept = (request) => {
    if (request.url === '/') return [200, { 'content-type': 'text/html' }, page];
    if (request.url === '/trace.json') return [200, {}, listing];
    if (random() >= link.rate) return undefined;
    link.failures++;
    if (link.isStopped) request.socket.destroy();
    return link.isStopped ? [] : random() < 0.5 ? [503, {}] : [206, {}, 'short'];
  };
  const headers = { 'cache-control': 'no-store' };
  const viewer = await Viewer.open(
    browser,
    await serve(context, FILES, { intercept, headers }).then(({ url }) => ({ url })),
  );
  context.after(() => viewer.page.close());
  return viewer;
}

test('a server that has stopped is named, and the next try is whole', async (context) => {
  const link = { rate: 0, failures: 0, isStopped: true };
  const viewer = await servedPage(context, link, () => 0);
  const { page } = viewer;
  assert.equal(await viewer.eventCount(), EVENTS);
  link.rate = 1;
  await viewer.filter('count >= 399000');
  await barOf(page).getByText('its server has stopped').waitFor();
  assert.equal(await page.getByText(/\d match|No event matches/).count(), 0);
  assert.match(await tryExport(page), /its server has stopped/);
  link.rate = 0;
  await barOf(page).getByRole('button', { name: 'Try again' }).click();
  await page.getByText('1,000 matches', { exact: true }).waitFor();
  assert.equal((await viewer.row(1)).payload, 'count=399000');
  assert.equal(await barOf(page).count(), 0);
});

test('whichever reads fail, what the page calls finished is whole', async (context) => {
  for (const seed of [1, 2]) {
    const link = { rate: 0, failures: 0 };
    const viewer = await servedPage(context, link, seeded(seed));
    const { page } = viewer;
    /** Tries again for as long as the page asks for that, and gives what then shows. */
    async function untilShown(selector) {
      const [goal, bar] = [page.locator(selector), barOf(page)];
      for (link.rate = 0.4; ; link.rate *= 0.8) {
        await goal.or(bar).first().waitFor();
        if ((await goal.count()) > 0) return goal.first().innerText();
        await page.evaluate(() => document.querySelector('.failed-read button')?.click());
      }
    }
    await page.locator('.summary').waitFor();
    assert.match(await untilShown('.summary[aria-busy=false]'), /^400,000 events/);
    await viewer.filter('count >= 399000');
    assert.equal(await untilShown('.match-count[aria-busy=false]'), '1,000 matches');
    await viewer.tab('Statistics');
    await page.getByRole('textbox', { name: 'Assert' }).fill('events < 400000');
    await page.keyboard.press('Enter');
    assert.match(await untilShown('.assertions p.advice'), /^failed\s.*: 400000 events$/);
    let text = 'cannot be read';
    for (link.rate = 0.4; text.includes('cannot be read'); link.rate /= 2)
      text = await tryExport(page);
    assert.equal(text.match(/^#/gm).length, 1000 + 1);
    assert.ok(link.failures > 0);
    await viewer.tab('Problems');
    await page.getByText('No problems').waitFor();
  }
});
