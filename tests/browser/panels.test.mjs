// Statistics, rules and metadata.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { board, ODD_PERIOD } from '../support-js/board.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { BIN, ctfJson } from '../support-js/programs.mjs';
import {
  damagedTicks,
  PACKET_BYTES,
  RTOS,
  TICK_METADATA,
  tickStream,
  writeFolder,
} from '../support-js/traces.mjs';

const BOARD = writeFolder(board());

pageTest('statistics are of the trace or the selection, and figures jump', async (viewer, page) => {
  await viewer.drop(BOARD);
  await viewer.tab('Statistics');
  assert.deepEqual((await viewer.figures('Threads'))[0], [
    'dsp (0x100)',
    '50.3%',
    '50.00 ms',
    '100',
    '500.0 us',
  ]);
  assert.deepEqual((await viewer.figures('Spans'))[0], [
    'fft',
    '99',
    '10.39 ms',
    '100.0 us',
    '105.0 us',
    '102.0 us',
    '400.0 us',
    '400.0 us',
    '29.83 us',
    '',
    '1',
  ]);
  assert.deepEqual((await viewer.figures('Events'))[0], [
    'thread_switched_in',
    '200',
    '2.01 k/s',
    '28.6%',
  ]);

  const fft = page.getByRole('row', { name: /^fft 99/ });
  await fft.getByRole('button', { name: '400.0 us', exact: true }).last().click();
  await viewer.expectCursor('fft_enter', ODD_PERIOD * 7 + 5);
  await viewer.timeline.expectWindow(
    (begin, end) => begin < 0.0611 && end > 0.0615 && end - begin < 0.001,
  );
  await fft.getByRole('button', { name: '102.0 us', exact: true }).click();
  await viewer.expectCursor('fft_enter', 2 * 7 + 5);
  await fft.getByLabel('1 span of about 400.0 us').click();
  await viewer.expectCursor('fft_enter', ODD_PERIOD * 7 + 5);

  await page.keyboard.press('0');
  await viewer.timeline.select(0.0097, 0.0197);
  await page.getByText('Between the markers').waitFor();
  assert.deepEqual((await viewer.figures('Spans'))[0].slice(0, 8), [
    'fft',
    '10',
    '1.020 ms',
    '100.0 us',
    '102.0 us',
    '102.0 us',
    '104.0 us',
    '104.0 us',
  ]);
  await page
    .getByRole('table', { name: 'Events' })
    .getByRole('row', { name: /^adc 10/ })
    .getByRole('button')
    .click();
  await viewer.expectCursor('adc', 10 * 7 + 4);
});

pageTest(
  'a span of the user’s own is drawn, saved, and works when dropped',
  async (viewer, page) => {
    await viewer.drop(BOARD);
    await viewer.goTo(4);
    await page.getByLabel('Plot power').click();
    await viewer.tab('Rules');
    const form = {
      Span: 'wake',
      'Begins at': 'name == isr_enter',
      'Ends at': `payload.name == 'dsp'`,
      'Lane by': 'irq',
    };
    for (const [label, text] of Object.entries(form))
      await page.getByLabel(label, { exact: true }).fill(text);
    await page.keyboard.press('Enter');
    await page.getByLabel('Spans: wake 5').waitFor();
    assert.deepEqual((await viewer.timeline.tip('Spans: wake 5', 0.03)).slice(0, 2), [
      'wake',
      '50.00 us',
    ]);

    const download = page.waitForEvent('download');
    await page.getByRole('button', { name: 'Save' }).click();
    const saved = readFileSync(await (await download).path(), 'utf8');
    const files = {
      'good.toml': Buffer.from(`\ufeff${saved.replaceAll('\n', '\r\n')}`, 'utf16le'),
      'bad.toml': saved.replace("'irq'", "'irk'"),
    };
    const folder = writeFolder(files);
    await viewer.drop(writeFolder(board(), 'next'), join(folder, 'good.toml'));
    await page.getByRole('heading', { name: 'next' }).waitFor();
    const titles = await viewer.timeline.titles();
    assert.ok(titles.includes('Spans: wake 5') && titles.includes('Plots: adc.power'), `${titles}`);

    await viewer.drop(join(folder, 'bad.toml'));
    assert.match(
      await page.getByRole('alert').textContent(),
      /^line 5: no event has the field `irk`.*`irq`/s,
    );
    assert.deepEqual(await viewer.timeline.titles(), titles);
  },
);

pageTest('durations are written as `ctf stats` writes them', async (viewer) => {
  await viewer.drop(BOARD);
  await viewer.tab('Statistics');
  const printed = execFileSync(join(BIN, 'ctf'), ['stats', BOARD], { encoding: 'utf8' });
  const row = /^fft +99 .*/m.exec(printed)[0].split(/ {2,}/);
  assert.deepEqual((await viewer.figures('Spans'))[0].slice(0, 9), row.slice(0, 9));
});

pageTest('periods, the longest instances and failed assertions jump', async (viewer, page) => {
  await viewer.drop(BOARD);
  await viewer.tab('Statistics');
  const periods = await viewer.figures('Periods');
  assert.deepEqual(
    periods.find(([name]) => name === 'fft_exit'),
    ['fft_exit', '702.0 us', '1.000 ms', '1.300 ms', '42.76 us'],
  );
  assert.deepEqual((await viewer.figures('Longest'))[0], [
    'fft',
    '400.0 us',
    '0.061100000 s',
    'dsp (0x100)',
  ]);
  const jumpIn = (name) =>
    page.getByRole('table', { name }).locator('tbody button').first().click();
  await jumpIn('Longest');
  await viewer.expectCursor('fft_enter', ODD_PERIOD * 7 + 5);

  const check = async (text) => {
    await page.getByLabel('Assert', { exact: true }).fill(text);
    await page.keyboard.press('Enter');
  };
  await check('max(ftt) < 1ms');
  await page.getByRole('alert').getByText('did you mean `fft`?').waitFor();
  await check('min(isr) > 1ms; losses == 0');
  await page.getByText('failed min(isr) > 1ms: 20.00 us in 100 samples').waitFor();
  await page.getByText('passed losses == 0').waitFor();
  await jumpIn('To blame');
  await viewer.expectCursor('isr_enter', 1);
});

pageTest('latencies are shown, and spans across a gap are set apart', async (viewer, page) => {
  await viewer.drop(RTOS);
  await viewer.tab('Statistics');
  const [name, count] = (await viewer.figures('Latency'))[0];
  const { latency } = ctfJson('stats', RTOS).threads.find((thread) => thread.name === name);
  assert.ok(latency.count > 0 && latency.count === Number(count));

  const rules = "[[span]]\nname = 'leap'\nbegin = 'count == 50'\nend = 'count == 250'";
  await viewer.drop(
    writeFolder(damagedTicks(), 'damaged'),
    join(writeFolder({ 'r.toml': rules }), 'r.toml'),
  );
  await page.getByRole('heading', { name: 'damaged' }).waitFor();
  await viewer.tab('Statistics');
  const [leap] = await viewer.figures('Spans');
  assert.deepEqual([leap[1], leap.at(-1)], ['0', '1']);
  assert.deepEqual((await viewer.figures('Longest'))[0].slice(0, 2), [
    'leap, across a gap',
    '200.0 us',
  ]);
});

pageTest('the metadata has a layout in bits', async (viewer, page) => {
  await viewer.drop(BOARD);
  await viewer.tab('Metadata');
  await page.getByLabel('Layout in bits').check();
  await page.getByLabel('Find classes').fill('ADC');
  const table = page.getByLabel('Layout', { exact: true }).getByRole('table');
  await table.getByRole('row', { name: /^level 43 13 1 s13 le/ }).waitFor();
  assert.equal(await table.getAttribute('aria-label'), 'adc, id 5 of stream 0: 64 bits');
});

pageTest('a problem of the metadata leads to its line', async (viewer, page) => {
  const { metadata, stream } = board();
  const padded = metadata.replace(
    'event { id = 2;',
    `${'\n'.repeat(900)}event { colour = 7; id = 2;`,
  );
  await viewer.drop(writeFolder({ metadata: padded, stream }));
  await viewer.tab('Problems');
  await page.getByRole('button', { name: 'trace/metadata:910' }).click();
  const place = page.locator('.metadata .block', { has: page.locator('mark') });
  assert.match(await place.textContent(), /^910event \{ colour = 7.*colour/);
  const [{ y }, panel] = [await place.boundingBox(), await page.locator('.metadata').boundingBox()];
  assert.ok(y > panel.y && y < panel.y + panel.height, 'it is scrolled into view');
});

pageTest('any of thousands of problems can be listed and jumped to', async (viewer, page) => {
  const stream = tickStream(3000, { discarded: (packet) => packet });
  await viewer.drop(writeFolder({ metadata: TICK_METADATA, stream }));
  await viewer.eventCount();
  await viewer.tab('Problems');
  await page.getByText('Not listed: 2,899 more problems.').waitFor();
  await page.getByRole('checkbox', { name: /timeline’s window/ }).check();
  await page.getByText('Not listed: 1,999 more problems.').waitFor();
  await viewer.timeline.show(0.2499, 0.2503);
  await page.getByRole('button', { name: `byte ${2501 * PACKET_BYTES}` }).click();
  await viewer.expectCursor('tick', 250_101);
});
