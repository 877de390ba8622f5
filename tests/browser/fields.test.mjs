// Every field can be reached, given a column and copied, and the table is true to its filter.

import assert from 'node:assert/strict';
import { board } from '../support-js/board.mjs';
import { copied } from '../support-js/page/clipboard.mjs';
import { press } from '../support-js/page/connecting.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { integer, text, writeFolder } from '../support-js/traces.mjs';

const BOARD = writeFolder(board());
const NOTE = `${'word '.repeat(600)}last`;
const LONG = writeFolder({
  metadata: `/* CTF 1.8 */ typealias integer { size = 8; } := u8; trace { major = 1; minor = 8; byte_order = le; };
    stream { event.context := struct { u8 tid; }; };
    event { name = "=frame"; fields := struct { u8 data[5000]; u8 tid; string note; struct { u8 kind; u8 size; } head; }; };`,
  stream: Buffer.concat([
    integer(11, 1),
    Buffer.from(Array.from({ length: 5000 }, (_, index) => index % 251)),
    integer(22, 1),
    text(NOTE),
    Buffer.of(33, 44),
  ]),
});

pageTest('a column has its own field, however deep or far back', async (viewer, page) => {
  await viewer.drop(LONG);
  await page.getByLabel('Column for size').click();
  for (const place of [0, 1]) await page.getByLabel('Column for tid').nth(place).click();
  assert.deepEqual(await page.locator('th.value').allTextContents(), [
    'head.size',
    'tid',
    'stream_context.tid',
  ]);
  assert.deepEqual(await page.locator('td.value').allTextContents(), ['44', '22', '11']);
});

pageTest('long arrays and texts start folded, and open to their ends', async (viewer, page) => {
  await viewer.drop(LONG);
  await page.getByRole('button', { name: 'data 5,000 elements' }).waitFor();
  await page.getByRole('button', { name: 'size 44 u8' }).click();
  await page.locator('.hex mark').getByText('2c').waitFor();
  await press(page, 'Unfold data');
  await page.getByLabel('First element of data').fill('4990');
  await page.keyboard.press('Enter');
  await page
    .getByRole('button', { name: `[4999] ${4999 % 251} u8` })
    .first()
    .waitFor();
  assert.equal(await page.locator('.detail').getByText('word last').count(), 0);
  await press(page, 'Unfold note');
  await page.locator('.detail').getByText('word last').waitFor();
});

pageTest('a value and a row are copied whole, and no cell is a formula', async (viewer, page) => {
  await viewer.drop(LONG);
  assert.equal(await copied(page, () => press(page, 'Copy note')), `"${NOTE}"`);
  await page.locator('#event-1').click();
  const [, , , name, fields] = (await copied(page, () => page.keyboard.press('Control+c'))).split(
    '\t',
  );
  assert.equal(name, "'=frame");
  assert.ok(fields.endsWith(`${4999 % 251}] tid=22 note="${NOTE}" head={kind=33, size=44}`));
});

pageTest(
  'rows that the keys or the mouse choose, and figures, paste as lines',
  async (viewer, page) => {
    await viewer.drop(BOARD);
    await page.locator('#event-2[aria-busy=false]').click();
    await page.keyboard.press('Shift+ArrowDown');
    const rows =
      '2\t0.000020000\t20.00 us\tisr_exit\t\t\n3\t0.000050000\t30.00 us\tthread_switched_in\tthread_id=0x100 name="dsp"\t\n';
    assert.equal(await copied(page, () => page.keyboard.press('Control+c')), rows);
    await viewer.filter('name == isr_exit');
    await page.getByText('100 matches').waitFor();
    await page.locator('#event-3 .name').getByText('isr_exit').hover();
    await page.mouse.down();
    await page.locator('#event-5').hover();
    await page.mouse.up();
    const times = (await copied(page, () => press(page, 'Copy the rows'))).match(/0\.\d{9}/g);
    assert.deepEqual(times, ['0.002020000', '0.003020000', '0.004020000']);

    await viewer.tab('Statistics');
    const [first] = await viewer.figures('Spans');
    const table = page.getByRole('table', { name: 'Spans' });
    const lines = (await copied(page, () => table.getByLabel('Copy the table').click())).split(
      '\n',
    );
    assert.equal(lines[0], 'Spans\tCount\tTotal\tMin\tMean\tMedian\tp99\tMax\tJitter\tOpen');
    assert.deepEqual(lines[1].split('\t'), first.toSpliced(9, 1));
  },
);

pageTest('with a filter on, the cursor is never on a hidden event', async (viewer, page) => {
  await viewer.drop(BOARD);
  await viewer.filter('name == adc');
  await page.getByLabel('Go to match').fill('3');
  await page.keyboard.press('Enter');
  await viewer.expectCursor('adc', 18);
  await page.keyboard.press('.');
  await viewer.expectCursor('adc', 25);

  await page.locator('#filter').fill('name == fft_exit');
  await press(page, 'Next match');
  await viewer.expectCursor('fft_exit', 27);
  await page.getByText('99 matches').waitFor();

  await viewer.tab('Statistics');
  await page
    .getByRole('table', { name: 'Longest' })
    .getByRole('button', { name: '400.0 us' })
    .click();
  await viewer.tab('Events');
  await page.locator('#event-432[aria-selected=true]').waitFor();
  assert.equal(await page.getByLabel('Hide others').isChecked(), false);
});

pageTest(
  'a problem has the table’s time, and no number that the table lacks',
  async (viewer, page) => {
    const { metadata, stream } = board(3);
    await viewer.drop(writeFolder({ metadata, stream: stream.subarray(0, -2) }));
    await viewer.tab('Problems');
    const said = await page.locator('.problems li').first().innerText();
    assert.match(said, /at 0\.002\d{6} s: .*: an event \(`thread_switched_in`\)/);
  },
);

pageTest('at 960 pixels, the filter box and the bytes are whole', async (viewer, page) => {
  await page.setViewportSize({ width: 960, height: 640 });
  await viewer.drop(BOARD);
  await viewer.filter('name == thread_switched_in and thread_id == 0x100');
  await page.getByText('100 matches').waitFor();
  await page.locator('#event-2[aria-busy=false]').click();
  await viewer.expectCursor('thread_switched_in', 10);
  const cut = await page
    .locator('#filter, .hex, .bytes, .toolbar, [role=tablist], header')
    .evaluateAll((all) =>
      all
        .filter((its) => its.scrollWidth > its.clientWidth)
        .map((its) => its.outerHTML.slice(0, 40)),
    );
  assert.deepEqual(cut, []);
});
