import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import {
  BAD_METADATA,
  damagedTicks,
  oneEvent,
  PACKET_BYTES,
  RTOS,
  TICK_METADATA,
  text,
  tickStream,
  ticks,
  writeFolder,
} from '../npm/traces.mjs';
import { launch, VIEWER_URL, Viewer } from './viewer.mjs';

const browser = await launch();
after(() => browser.close());

/** Runs on a new page, which must raise no error and make no request. */
function pageTest(name, act) {
  test(name, async (context) => {
    const viewer = await Viewer.open(browser);
    context.after(() => viewer.page.close());
    await act(viewer, viewer.page);
    assert.deepEqual(viewer.errors, []);
    assert.deepEqual(
      viewer.requests.filter((url) => !/^(blob|data):/.test(url)),
      [VIEWER_URL],
    );
  });
}

async function assertTick(viewer, number) {
  assert.equal((await viewer.row(number)).payload, `count=${number - 1}`);
}

pageTest('a dropped folder shows its events, decoded in a worker', async (viewer, page) => {
  await viewer.drop(writeFolder(ticks(2), 'boot'));
  assert.equal(await viewer.eventCount(), 400);
  assert.deepEqual(await viewer.row(2), {
    time: '1700000000.000001000',
    stream: 'odd',
    name: 'tick',
    payload: 'count=1',
    context: 'batch=0',
  });
  assert.equal(await page.locator('h1').innerText(), 'boot');
  assert.equal(page.workers().length, 1);
  assert.equal(await page.locator('.problems').count(), 0);
});

pageTest('a folder can be picked', async (viewer, page) => {
  await viewer.pick(RTOS);
  await viewer.row(1);
  assert.match(await page.locator('tbody').innerText(), /thread_id=0x[\da-f]+ name="\w+"/);
});

pageTest('loose files can be dropped', async (viewer) => {
  const folder = writeFolder(ticks(1));
  await viewer.drop(join(folder, 'metadata'), join(folder, 'even'));
  assert.equal(await viewer.eventCount(), 100);
});

pageTest('keys, wheel and scroll bar reach any of two million events', async (viewer, page) => {
  await viewer.drop(writeFolder(ticks(10_000)));
  assert.equal(await viewer.eventCount(), 2_000_000);
  await assertTick(viewer, 1);
  const existing = (await viewer.rowNumbers()).length;
  assert.ok(existing < 40);

  await page.keyboard.press('End');
  await assertTick(viewer, 2_000_000);
  await page.keyboard.press('PageUp');
  await assertTick(viewer, 2_000_000 - existing - 5);
  await page.keyboard.press('Home');
  await page.keyboard.press('ArrowDown');
  await page.locator('.selection', { hasText: /^#2 tick count=1 / }).waitFor();

  await page.mouse.move(400, 300);
  await page.mouse.wheel(0, 2200);
  await assertTick(viewer, 110);

  await page.locator('.scrollbar').click();
  await page.locator('#event-110').waitFor({ state: 'detached' });
  const [top] = await viewer.rowNumbers();
  assert.ok(Math.abs(top - 1_000_000) < 20_000, `${top} is near the middle`);
  await assertTick(viewer, top);

  for (const number of [1_500_000, 1_499_000, 1_494_000, 777, 1_999_999]) {
    await viewer.goTo(number);
    await assertTick(viewer, number);
  }
});

pageTest('damage is listed beside the intact events', async (viewer, page) => {
  await viewer.drop(writeFolder(damagedTicks()));
  assert.equal(await viewer.eventCount(), 300);
  const problems = await page.locator('.problems').innerText();
  assert.match(problems, /2 problems: 7 events discarded by the tracer, 1,220 bytes skipped/);
  assert.match(problems, new RegExp(`error trace/stream: byte ${PACKET_BYTES}`));
  await viewer.goTo(101);
  assert.equal((await viewer.row(101)).payload, 'count=200');
});

pageTest('a flood of problems is counted, not listed', async (viewer, page) => {
  const stream = tickStream(501, { discarded: (packet) => packet });
  await viewer.drop(writeFolder({ metadata: TICK_METADATA, stream }));
  await viewer.eventCount();
  assert.match(await page.locator('summary').innerText(), /^500 problems: 500 events/);
  assert.equal(await page.locator('.problems li').count(), 100);
});

pageTest('what cannot be opened is explained, and the next drop works', async (viewer, page) => {
  const alert = (hasText) => page.getByRole('alert').filter({ hasText });
  await viewer.drop(writeFolder(BAD_METADATA));
  assert.match(await alert('trace/metadata:7:29').locator('pre').innerText(), /u17 magic;.*\n.*\^/);
  await viewer.drop(writeFolder({ 'notes.txt': 'hello' }));
  await alert('no file named `metadata`').waitFor();
  await viewer.drop(writeFolder(ticks(1)));
  await assertTick(viewer, 1);
});

pageTest('a trace with no events says so', async (viewer, page) => {
  await viewer.drop(writeFolder({ metadata: TICK_METADATA }));
  assert.equal(await viewer.eventCount(), 0);
  assert.equal(await page.locator('main').innerText(), 'No events were found.');
});

pageTest('text from a trace is never markup', async (viewer, page) => {
  const markup = '<img src=x onerror=alert(1)>';
  const { metadata, stream } = oneEvent('string note;', text(markup));
  const files = { metadata: metadata.replace('sample', `"${markup}"`), [markup]: stream };
  await viewer.pick(writeFolder(files, markup));
  const row = await viewer.row(1);
  assert.deepEqual([row.stream, row.name, row.payload], [markup, markup, `note="${markup}"`]);
  assert.equal(await page.locator('img').count(), 0);
});

pageTest('the colours follow the system', async (_, page) => {
  const brightness = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    return Number(/\d+/.exec(colour));
  };
  assert.ok((await brightness('light')) > 200);
  assert.ok((await brightness('dark')) < 50);
});
