// The timeline: what it draws, and how it is moved.

import assert from 'node:assert/strict';
import { board } from '../support-js/board.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import {
  damagedTicks,
  PACKET_BYTES,
  TICK_METADATA,
  tickStream,
  writeFolder,
} from '../support-js/traces.mjs';

const BOARD = writeFolder(board());
const [DSP, CALLS] = ['Threads: dsp (0x100)', 'Threads: dsp (0x100), spans'];

const isNear = (one, other, within) => Math.abs(one - other) <= within;
const isGreen = ([red, green, blue]) => green > red + 50 && green > blue + 50;
const isRed = ([red, green, blue]) => red > green + 80 && red > blue + 80;

pageTest('threads, interrupts and calls are drawn without set-up', async (viewer, page) => {
  const { timeline } = viewer;
  await viewer.drop(BOARD);
  assert.deepEqual((await timeline.titles()).slice(0, 8), [
    'CPUs: load',
    'CPUs: CPU',
    'Interrupts: CPU',
    DSP,
    CALLS,
    'Threads: idle (0x200)',
    'Streams: stream',
    'Events: adc',
  ]);
  await timeline.show(0.098, 0.1);
  assert.deepEqual(await timeline.tip('CPUs: CPU', 0.0983), [
    'dsp (0x100)',
    '500.0 us',
    'at 0.098050000 s',
  ]);
  assert.deepEqual(await timeline.tip('Interrupts: CPU', 0.09901), [
    '5',
    '20.00 us',
    'at 0.099000000 s',
  ]);
  assert.deepEqual(await timeline.tip(DSP, 0.0988), [
    'not running',
    '500.0 us',
    'at 0.098550000 s',
  ]);
  assert.deepEqual(await timeline.tip(CALLS, 0.09815), ['fft', '103.0 us', 'at 0.098100000 s']);
  assert.deepEqual(await timeline.tip(CALLS, 0.0994), [
    'fft',
    'open: its end is missing',
    'at 0.099100000 s',
  ]);
  assert.ok(
    isGreen(await timeline.colour(DSP, 0.0984)) && !isGreen(await timeline.colour(DSP, 0.0988)),
  );
  const opacities = [0.09819, 0.09851, 0.09941].map(
    async (time) => (await timeline.colour(CALLS, time))[3],
  );
  const [closed, none, open] = await Promise.all(opacities);
  assert.ok(closed === 255 && none === 0 && open > 0 && open < 128, `${[closed, none, open]}`);

  await page.mouse.dblclick(...(await timeline.pointAt(CALLS, 0.09815)));
  await viewer.expectCursor('fft_enter', 98 * 7 + 5);
  await page.locator('#event-691[aria-selected=true]').waitFor();
  assert.equal(await page.getByLabel('Between the markers').textContent(), '103.000 us 9.71 kHz');
  assert.equal(await page.locator('tr.measured').count(), 2);
});

pageTest('wheel, drag, keys and the overview move the window', async (viewer, page) => {
  const { timeline } = viewer;
  await viewer.drop(BOARD);
  const pointer = await timeline.pointAt(DSP, 0.02);
  await page.mouse.move(...pointer);
  await page.mouse.wheel(0, -480);
  await timeline.expectWindow((begin, end) => isNear(end - begin, 0.025, 0.001));
  await page.keyboard.press('w');
  await timeline.expectWindow((begin, end) => isNear(end - begin, 0.0167, 0.001));
  assert.ok(isNear(await timeline.xOf(0.02), pointer[0], 7), 'the time at the pointer stays there');
  await timeline.drag(pointer, [pointer[0] + 300, pointer[1]]);
  assert.ok(isNear(await timeline.xOf(0.02), pointer[0] + 300, 7));
  const [before] = await timeline.window();
  for (const key of 'dda') await page.keyboard.press(key);
  await timeline.expectWindow((begin) => isNear(begin - before, 0.0025, 0.0002));

  const { x, y, width } = await page.locator('.overview').boundingBox();
  await timeline.drag([x + 0.7 * width, y + 15], [x + 0.8 * width, y + 15]);
  await timeline.expectWindow(
    (begin, end) => isNear(begin, 0.07, 0.001) && isNear(end, 0.08, 0.001),
  );
  await viewer.goTo(8);
  await timeline.expectWindow((begin, end) => begin < 0.001 && end > 0.001 && end < 0.02);
  await page.keyboard.press('0');
  await timeline.expectWindow((begin, end) => end - begin > 0.099);
});

pageTest('the keyboard alone steps through a lane and measures', async (viewer, page) => {
  await viewer.drop(BOARD);
  await viewer.timeline.settle();
  while (!(await page.locator('.lanes:focus').count())) await page.keyboard.press('Shift+Tab');
  await viewer.timeline.show(0, 0.005);
  for (let step = 0; step < 7; step++) await page.keyboard.press('ArrowDown');
  await page.keyboard.press('ArrowRight');
  await viewer.expectCursor('fft_enter', 5);
  await page.keyboard.press('[');
  await page.keyboard.press('ArrowRight');
  await viewer.expectCursor('fft_enter', 12);
  await page.keyboard.press(']');
  assert.equal(await page.getByLabel('Between the markers').textContent(), '1.000000 ms 1 kHz');
  await page.keyboard.press('z');
  await viewer.timeline.expectWindow((begin, end) => isNear(end - begin, 0.0015, 1e-6));
  await page.keyboard.press('Delete');
  assert.ok(!(await viewer.timeline.titles()).includes(CALLS));
  await page.keyboard.press('?');
  await page.getByRole('dialog').getByText('Zoom to the selection').waitFor();
  assert.deepEqual(
    await page.evaluate(() => [document.body.scrollWidth, document.body.scrollHeight]),
    [1280, 720],
  );
});

pageTest('one click plots a field, and a spike shows among 20,000 values', async (viewer, page) => {
  const { timeline } = viewer;
  await viewer.drop(writeFolder(board(20_000)));
  await viewer.goTo(4);
  await page.getByLabel('Plot level').click();
  assert.equal(
    (await timeline.tip('Plots: adc.level', 0.061))[0].replace(/ to \d$/, ''),
    'adc.level = -4000',
  );
  const depths = await timeline.lanes.locator('canvas').evaluate((canvas) => {
    const { data } = canvas.getContext('2d').getImageData(0, 20 + 24, canvas.width, 1);
    return Array.from({ length: canvas.width }, (_, x) => x).filter(
      (x) => data[4 * x + 2] > data[4 * x] + 80,
    );
  });
  assert.ok(
    depths.length > 0 && depths.every((x) => isNear(x, 8, 3)),
    `the line dips at ${depths}`,
  );

  await page.getByLabel('Split the plot of level by').selectOption('channel');
  await page.getByLabel('Plot power').click();
  await page.getByLabel('Plots: adc.power').waitFor();
  assert.deepEqual((await timeline.titles()).slice(0, 3), [
    'Plots: adc.power',
    'Plots: adc.level: 0',
    'Plots: adc.level: 1',
  ]);
  assert.deepEqual((await timeline.tip('Plots: adc.power', 10)).slice(0, 1), ['ON']);
  await page.getByLabel('Remove adc.power').click();
  await page.getByLabel('Plots: adc.power').waitFor({ state: 'detached' });
});

pageTest(
  'losses are totalled, marked where they happened, and can be gone to',
  async (viewer, page) => {
    const { timeline } = viewer;
    await viewer.drop(writeFolder(damagedTicks()));
    assert.equal(await viewer.eventCount(), 300);
    const bar = page.locator('.loss-bar');
    assert.match(await bar.textContent(), /7 events discarded by the tracer, 1,220 bytes skipped/);
    assert.deepEqual(await timeline.tip('Streams: stream', 0.00015), [
      '1,220 bytes skipped',
      'between 0.000099000 s and 0.000200000 s',
    ]);
    assert.ok(
      (await timeline.tip('Streams: stream', 0.00035)).includes('7 events discarded by the tracer'),
    );
    assert.ok(isRed(await timeline.colour('Streams: stream', 0.00016, 1)));
    assert.ok(!isRed(await timeline.colour('Streams: stream', 0.00026, 1)));
    await bar.click();
    await page.getByRole('button', { name: `trace/stream: byte ${PACKET_BYTES}` }).click();
    await viewer.expectCursor('tick', 101);
    await page.getByRole('button', { name: `trace/stream: byte ${3 * PACKET_BYTES}` }).click();
    await viewer.expectCursor('tick', 201);

    const stream = tickStream(501, { discarded: (packet) => packet });
    await viewer.drop(writeFolder({ metadata: TICK_METADATA, stream }));
    await bar.filter({ hasText: '500 events' }).click();
    assert.match(await page.locator('.problems > p').first().textContent(), /^500 problems/);
    assert.equal(await page.locator('.problems li').count(), 100);
  },
);

pageTest(
  'the address holds the view, which comes back with the same trace alone',
  async (viewer, page) => {
    await viewer.drop(BOARD);
    await viewer.timeline.settle();
    await viewer.timeline.show(0.01, 0.02);
    await viewer.timeline.select(0.012, 0.015);
    await viewer.goTo(95);
    await page.getByLabel('Plot level').click();
    await viewer.filter('level > 2');
    await viewer.tab('Statistics');
    await page.waitForURL(/tab=statistics/);
    const measured = await page.getByLabel('Between the markers').textContent();

    await page.reload();
    await viewer.drop(BOARD);
    await viewer.expectCursor('adc', 95);
    assert.equal((await viewer.timeline.titles())[0], 'Plots: adc.level');
    assert.deepEqual(await viewer.timeline.window(), [0.01, 0.02]);
    assert.equal(await page.getByLabel('Between the markers').textContent(), measured);
    assert.equal(await page.locator('#filter').inputValue(), 'level > 2');
    await page.locator('.statistics').waitFor();

    await viewer.drop(writeFolder(board(), 'other'));
    await viewer.expectCursor('isr_enter', 1);
    assert.equal((await viewer.timeline.titles())[0], 'CPUs: load');
  },
);

for (const [kind, source, open] of [
  ['a dropped trace', '', (viewer) => viewer.drop(BOARD)],
  ['a linked trace', 'sample&', ({ page }) => page.getByText('Try a sample').click()],
]) {
  pageTest(`a link into ${kind} wins over a view written just after it`, async (viewer, page) => {
    await open(viewer);
    await viewer.timeline.settle();
    await page.waitForURL(/#/);
    await viewer.timeline.show(0.01, 0.02);
    await page.evaluate((link) => {
      history.replaceState = (...written) => {
        delete history.replaceState;
        location.hash = link;
        history.replaceState(...written);
      };
    }, `${source}view=30000000_40000000`);
    await viewer.tab('Metadata');
    await viewer.timeline.expectWindow((begin, end) => begin === 0.03 && end === 0.04);
    await page.waitForURL(/view=30000000_40000000/);
  });
}
