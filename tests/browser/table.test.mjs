// The table, its filter, and the detail of an event.

import assert from 'node:assert/strict';
import { board } from '../support-js/board.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { ticks, writeFolder } from '../support-js/traces.mjs';

async function assertTick(viewer, number, count = number - 1) {
  await viewer.page.locator(`#event-${number}`, { hasText: RegExp(`count=${count}b`) }).waitFor();
}

pageTest('keys, wheel and scroll bar reach any of two million events', async (viewer, page) => {
  await viewer.drop(writeFolder(ticks(10_000)));
  assert.equal(await viewer.eventCount(), 2_000_000);
  await assertTick(viewer, 1);
  const existing = (await viewer.rowNumbers()).length;
  assert.ok(existing < 40);

  await page.keyboard.press('End');
  await viewer.expectCursor('tick', 2_000_000);
  await page.keyboard.press('PageUp');
  await viewer.expectCursor('tick', 2_000_000 - (existing - 1));
  for (const key of ['Home', 'ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowUp'])
    await page.keyboard.press(key);
  await viewer.expectCursor('tick', 3);

  await page.getByRole('grid').hover();
  await page.mouse.wheel(0, 2000);
  await assertTick(viewer, 101);

  await page.locator('.scrollbar').click();
  await page.locator('#event-101').waitFor({ state: 'detached' });
  const top = Number((await page.locator('tbody tr[id]').first().getAttribute('id')).slice(6));
  assert.ok(Math.abs(top - 1_000_000) < 20_000, `${top} is near the middle`);
  await assertTick(viewer, top);

  for (const number of [1_500_000, 1_499_000, 777, 1_999_999]) {
    await viewer.goTo(number);
    await assertTick(viewer, number);
  }
  await viewer.filter('count >= 1000000 and count < 1900000 or count == 7');
  await page.getByText('900,001 matches', { exact: true }).waitFor();
  await assertTick(viewer, 900_001, 1_899_999);
  await page.getByRole('grid').press('Home');
  await viewer.expectCursor('tick', 8);
  assert.equal((await viewer.row(2)).delta, '1.000 s');
});

pageTest(
  'a filter is completed, mended, and found forwards and backwards',
  async (viewer, page) => {
    await viewer.drop(writeFolder(board()));
    await viewer.row(1);
    const box = page.getByRole('combobox', { name: 'Filter' });
    await page.keyboard.press('/');
    await page.keyboard.type('pow');
    await page.getByRole('option', { name: 'power' }).waitFor();
    await page.keyboard.press('Tab');
    await page.keyboard.type('== ');
    assert.deepEqual(await page.getByRole('listbox').getByRole('option').allTextContents(), [
      'OFF',
      'ON',
    ]);
    for (const key of ['ArrowDown', 'ArrowDown', 'Enter', 'Enter']) await page.keyboard.press(key);
    await page.getByText('50 matches').waitFor();
    await page.locator('#event-1', { hasText: 'power=ON (1)' }).waitFor();

    await viewer.filter('levl < 0 or level == 9');
    assert.match(await page.getByRole('alert').textContent(), /no event has the field `levl`/);
    await page.getByRole('button', { name: 'Use level' }).click();
    await page.getByText('11 matches').waitFor();
    assert.equal(await box.inputValue(), 'level < 0 or level == 9');

    await page.getByLabel('Hide others').uncheck();
    for (const key of 'nnn') await page.keyboard.press(key);
    await viewer.expectCursor('adc', 29 * 7 + 4);
    await page.getByRole('button', { name: 'Previous match' }).click();
    await viewer.expectCursor('adc', 19 * 7 + 4);
    await page.locator('#event-137.match[aria-selected=true]').waitFor();
    assert.equal(await page.locator('tr.match').count(), 1);
    for (const key of 'pp') await page.keyboard.press(key);
    await page.getByText('There is no earlier match.').waitFor();
    await page.getByRole('button', { name: 'As lane' }).click();
    assert.match(
      (await viewer.timeline.tip('Plots: level < 0 or level == 9', 0.06106))[1],
      /^1 event at 0.06106/,
    );
  },
);

pageTest(
  'columns can be chosen, and time is relative, absolute or in cycles',
  async (viewer, page) => {
    await viewer.drop(writeFolder(board()));
    await viewer.goTo(4);
    await page.getByLabel('Column for level').click();
    await page.getByRole('button', { name: 'Columns' }).click();
    for (const name of ['Fields', 'Context', 'Stream'])
      await page.getByRole('checkbox', { name }).click();
    await page.getByRole('grid').focus();
    const common = { number: '4', stream: 'stream', name: 'adc', value: '0' };
    for (const [time, delta] of [
      ['0.000060000', '10.00 us'],
      ['50.000060000', '10.00 us'],
      ['120', '20'],
    ]) {
      assert.deepEqual(await viewer.row(4), { ...common, time, delta });
      await page.keyboard.press('t');
    }
  },
);

pageTest("the detail has the field tree, and lights a field's bits", async (viewer, page) => {
  await viewer.drop(writeFolder(board()));
  const [fields, lit] = ['.detail .field', '.bytes mark'].map((its) => page.locator(its));
  await viewer.goTo(3);
  await viewer.expectCursor('thread_switched_in', 3);
  await page.getByLabel('Unfold event_header').click();
  assert.deepEqual(
    (await fields.allTextContents()).map((text) => text.trim()),
    [
      'payload',
      'thread_id 0x100 u32',
      'name "dsp" string',
      'event_header',
      'id 0 u8',
      'timestamp 100 u32',
    ],
  );
  await page.getByLabel('Fold event_header', { exact: true }).click();
  await fields.nth(2).click();
  assert.equal((await lit.allTextContents()).slice(0, 4).join(' '), '64 73 70 00');

  await viewer.goTo(61 * 7 + 4);
  await page.getByRole('button', { name: 'level -4000 s13' }).click();
  assert.match(
    await page.locator('.bytes p').textContent(),
    /^level: 13 bits from byte [\d,]+, bit 3$/,
  );
  assert.equal(await page.locator('.bits').textContent(), '0000000110000011');
  assert.equal((await page.locator('.bits mark').allTextContents()).join(''), '00000' + '10000011');
  await page.locator('.hex span', { hasText: /^05$/ }).click();
  assert.match(await page.locator('.detail [aria-current=true]').textContent(), /^id 5 u8/);
  await page.getByLabel('Filter by level').click();
  await page.getByText('1 match', { exact: true }).waitFor();
});
