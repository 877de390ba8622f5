// The ways to open a trace, and what the page says when that fails.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { tar, zip } from '../support-js/archives.mjs';
import { board } from '../support-js/board.mjs';
import { browser, pageTest } from '../support-js/page/page-test.mjs';
import { VIEWER_URL, Viewer } from '../support-js/page/viewer.mjs';
import { serve } from '../support-js/server.mjs';
import {
  BAD_METADATA,
  oneEvent,
  RTOS,
  TICK_METADATA,
  text,
  tickStream,
  ticks,
  writeFolder,
  writeLoose,
} from '../support-js/traces.mjs';

async function expectOpen(viewer, name, events) {
  await viewer.page.getByRole('heading', { name, exact: true }).waitFor();
  assert.equal(await viewer.eventCount(), events);
}

pageTest('a dropped folder shows its events, decoded in a worker', async (viewer, page) => {
  await viewer.drop(writeFolder(ticks(2), 'boot'));
  await expectOpen(viewer, 'boot', 400);
  assert.deepEqual(await viewer.row(2), {
    number: '2',
    time: '0.000001000',
    delta: '1.000 us',
    name: 'tick',
    payload: 'count=1',
    context: 'batch=0',
  });
  assert.equal(page.workers().length, 1);
  assert.equal(await page.locator('.loss-bar').count(), 0);
});

pageTest('a folder, an archive and several traces can be dropped or picked', async (viewer) => {
  await viewer.pick(RTOS);
  await expectOpen(viewer, 'rtos', 144);
  await viewer.drop(...writeLoose({ 'a.zip': zip(ticks(1)) }));
  await expectOpen(viewer, 'a.zip', 200);
  await viewer.pick(writeLoose({ 'b.tgz': gzipSync(tar(ticks(2))) }), 'Open files…');
  await expectOpen(viewer, 'b.tgz', 400);
  await viewer.drop(writeFolder(ticks(1), 'host'), ...writeLoose({ 'c.tar': tar(board()) }));
  await expectOpen(viewer, 'host, c.tar', 899);
});

pageTest('a raw capture opens with its metadata, whatever that is called', async (viewer, page) => {
  await viewer.drop(...writeLoose({ metadata: TICK_METADATA, even: tickStream(1) }));
  await expectOpen(viewer, 'metadata, even', 100);
  await viewer.drop(
    ...writeLoose({ 'uart.bin': tickStream(2), 'board.tsdl': `\ufeff${TICK_METADATA}` }),
  );
  await expectOpen(viewer, 'uart.bin, board.tsdl', 200);
  await viewer.drop(...writeLoose({ 'run.tar': tar({ a: tickStream(4), b: TICK_METADATA }) }));
  await expectOpen(viewer, 'run.tar', 400);
  await viewer.drop(...writeLoose({ 'dump.bin': tickStream(3) }));
  await page.getByRole('alert').filter({ hasText: 'needs its `metadata`' }).waitFor();
  await viewer.pick(writeLoose({ 'm.txt': TICK_METADATA }), 'Choose its metadata…');
  await expectOpen(viewer, 'dump.bin, m.txt', 300);
});

pageTest('the sample has threads, interrupts, a plot and a loss', async (viewer, page) => {
  await page.getByRole('button', { name: 'Try a sample' }).click();
  const titles = await viewer.timeline.titles();
  for (const title of ['Plots: millivolts', 'Interrupts: CPU 0', 'Threads: control (0x20000800)']) {
    assert.ok(titles.includes(title), `${title} in ${titles}`);
  }
  assert.match(await page.locator('.loss-bar').textContent(), /\d+ events discarded/);
});

test('a link opens a trace on a server, and says so if there is none', async (context) => {
  const files = { 'a+b/t.zip': zip(ticks(1)), 'raw.bin': tickStream(3), m: TICK_METADATA };
  const headers = { 'access-control-allow-origin': '*', 'access-control-allow-headers': '*' };
  const { url } = await serve(context, files, { headers });
  const viewer = await Viewer.open(browser, {
    url: `${VIEWER_URL}#url=${url}a+b/t.zip&filter=count%3C5`,
  });
  context.after(() => viewer.page.close());
  await expectOpen(viewer, 't.zip', 200);
  await viewer.page.getByText('5 matches').waitFor();
  await viewer.drop(...writeLoose({ 'r.toml': '[[assert]]\nthat = "losses == 0"\n' }));
  await viewer.page.waitForURL(/rules=/);
  await viewer.page.goto(`${VIEWER_URL}#url=${url}raw.bin&metadata=${url}m&rules=%23%20linked`);
  await expectOpen(viewer, 'raw.bin', 300);
  await viewer.tab('Rules');
  assert.equal(await viewer.page.locator('textarea').inputValue(), '# linked');
  await viewer.page.goto(`${VIEWER_URL}#url=${url}none.zip`);
  await viewer.page
    .getByRole('alert')
    .filter({ hasText: /none\.zip.*404/ })
    .waitFor();
});

pageTest(
  'counting can be cancelled, which keeps what was read, and resumed',
  async (viewer, page) => {
    const folder = writeFolder({ metadata: TICK_METADATA, stream: tickStream(20_000) });
    // The button is pressed as soon as it is there, however fast the machine is.
    await page.evaluate(() => {
      const observer = new MutationObserver(() => {
        const cancel = document.querySelector('.working button');
        if (cancel) observer.disconnect();
        cancel?.click();
      });
      observer.observe(document.body, { subtree: true, childList: true });
    });
    await viewer.drop(folder);
    await page.getByText('Stopped').waitFor();
    assert.equal((await viewer.row(3)).payload, 'count=2');
    await page.waitForTimeout(1000);
    assert.equal(await page.locator('.lanes').getAttribute('aria-busy'), 'true');
    await page.getByRole('button', { name: 'Resume' }).click();
    assert.equal(await viewer.eventCount(), 2_000_000);
    assert.deepEqual(await viewer.timeline.titles(), ['Streams: stream', 'Events: tick']);
    await page.locator('progress').waitFor({ state: 'detached' });
  },
);

pageTest('what cannot be opened is explained, and the next drop works', async (viewer, page) => {
  const alert = (hasText) => page.getByRole('alert').filter({ hasText });
  await viewer.drop(writeFolder(BAD_METADATA));
  await alert('trace/metadata:7:29').waitFor();
  const place = page.getByRole('region', { name: 'Metadata' }).locator('.block.error');
  assert.match(await place.textContent(), /^7 .*u17 magic;.*error .*u17/);
  assert.equal(await place.locator('mark').textContent(), 'u17');
  await viewer.drop(writeFolder({ 'notes.txt': 'hello' }));
  await alert('no file named `metadata`').waitFor();
  await viewer.drop(...writeLoose({ 'photo.png': '\x89PNG' }));
  await alert("photo.png: this is not a trace's folder").waitFor();
  await viewer.drop(writeFolder(ticks(1)));
  assert.equal((await viewer.row(1)).payload, 'count=0');
});

pageTest('a trace with no events, or with no times, says so', async (viewer, page) => {
  await viewer.drop(writeFolder({ metadata: TICK_METADATA }));
  await page.getByText('No events were found.').waitFor();
  await viewer.drop(writeFolder(oneEvent('string note;', text('hi'))));
  await page.getByText('no timeline').waitFor();
  assert.equal((await viewer.row(1)).payload, 'note="hi"');
});

pageTest('text from a trace is never markup, in any view', async (viewer, page) => {
  const markup = '<img src=x onerror=alert(1)>';
  const { metadata, stream } = board(2);
  const named = Buffer.from(stream.toString('latin1').replaceAll('dsp', markup), 'latin1');
  await viewer.pick(
    writeFolder({ metadata: metadata.replace('isr_exit', `"${markup}"`), [markup]: named }, markup),
  );
  assert.equal((await viewer.row(2)).name, markup);
  assert.equal((await viewer.timeline.tip('CPUs: CPU', 0.0003))[0], `${markup} (0x100)`);
  await viewer.goTo(3);
  await page.locator('.detail .value', { hasText: markup }).waitFor();
  await viewer.tab('Statistics');
  assert.equal((await viewer.figures('Threads'))[0][0], `${markup} (0x100)`);
  assert.equal(await page.locator('img').count(), 0);
  await viewer.tab('Metadata');
  await page.locator('.metadata', { hasText: markup }).waitFor();
  assert.equal(await page.locator('img').count(), 0);
});

pageTest('the colours follow the system, until the user chooses', async (_, page) => {
  const brightness = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    return Number(/\d+/.exec(colour));
  };
  assert.ok((await brightness('light')) > 200);
  assert.ok((await brightness('dark')) < 50);
  await page.getByRole('button', { name: 'Light theme' }).click();
  assert.ok((await brightness('dark')) > 200);
});
