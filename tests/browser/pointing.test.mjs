// Markers, clicks and keys in the timeline lead to the very thing that was meant.

import assert from 'node:assert/strict';
import { board, ODD_PERIOD } from '../support-js/board.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { integer, writeFolder } from '../support-js/traces.mjs';

const BOARD = writeFolder(board());
const CALLS = 'Threads: dsp (0x100), spans';

const measure = (page, text) => page.locator('.measure').getByText(text).waitFor();

/** Each sample has its nanosecond, its state and its level. */
function samples(...all) {
  const metadata = `/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; }; clock { name = c; };
    stream { event.header := struct { integer { size = 64; map = clock.c.value; } timestamp; }; };
    event { name = sample; fields := struct { enum : integer { size = 8; } { CALM, ALARM } state;
      floating_point { exp_dig = 11; mant_dig = 53; align = 8; } level; }; };`;
  const sample = ([time, state, level]) => [
    integer(time, 8),
    integer(state, 1),
    Buffer.from(Float64Array.of(level).buffer),
  ];
  return writeFolder({ metadata, stream: Buffer.concat(all.flatMap(sample)) });
}

pageTest('a second measure forward starts anew, and is exact', async (viewer, page) => {
  await viewer.drop(
    samples(...[0, 250_000_001, 500_000_002, 750_000_005].map((time) => [time, 0, 0])),
  );
  for (const [number, key] of [...'[][]'].entries()) {
    await viewer.goTo(number + 1);
    await viewer.expectCursor('sample', number + 1);
    await page.keyboard.press(key);
  }
  await measure(page, '250.000003 ms');
});

pageTest('dragged markers snap to events', async (viewer, page) => {
  await viewer.drop(BOARD);
  await viewer.timeline.show(0.01, 0.012);
  await viewer.timeline.select(0.010553, 0.011096);
  await measure(page, '550.000 us');
  await viewer.timeline.select(0.0111, 0.011553);
  await measure(page, '1.000000 ms');
});

pageTest('a double click selects a span that is only partly in view', async (viewer, page) => {
  await viewer.drop(BOARD);
  await viewer.timeline.show(0.0613, 0.0625);
  await page.mouse.dblclick(...(await viewer.timeline.pointAt(CALLS, 0.0614)), { delay: 150 });
  await measure(page, '400.000 us');
  assert.deepEqual(await viewer.timeline.window(), [0.0613, 0.0625]);
});

pageTest(
  'a state of 200 ns shows at any zoom, and a value has all its digits',
  async (viewer, page) => {
    const { timeline } = viewer;
    await viewer.drop(
      samples([0, 0, 1234568.125], [1e9, 1, 0], [1e9 + 200, 0, 2 ** 60], [3e9, 0, 0]),
    );
    await page.getByLabel('Plot state').click();
    const lane = 'Plots: sample.state';
    await page.getByLabel(lane).waitFor();
    const pixel = 3.03 / 1068;
    const colours = await Promise.all(
      [0.5, 1 - pixel, 1, 1 + pixel].map((time) => timeline.colour(lane, time, 14)),
    );
    assert.equal(
      new Set(colours.filter((its) => its[3] === 255).map(String)).size,
      2,
      `${colours}`,
    );
    await page.getByLabel('Plot level').click();
    await page.getByLabel('Plots: sample.level').waitFor();
    assert.equal((await timeline.tip('Plots: sample.level', 0.5))[0], 'sample.level = 1234568.125');
    assert.match((await timeline.tip('Plots: sample.level', 2))[0], /about 1\.15292150460685e\+18/);
  },
);

pageTest('a click on a spike chooses its sample', async (viewer, page) => {
  await viewer.drop(writeFolder(board(20_000)));
  await viewer.goTo(4);
  await page.getByLabel('Plot level').click();
  await page.getByLabel('Plots: adc.level').waitFor();
  await page.mouse.click(...(await viewer.timeline.pointAt('Plots: adc.level', 0.061, 30)));
  await viewer.expectCursor('adc', ODD_PERIOD * 7 + 4);
});

pageTest('the arrows go to a lane’s next span, out of view or among many', async (viewer, page) => {
  await viewer.drop(writeFolder(board(20_000)));
  await viewer.goTo(70_005);
  await viewer.expectCursor('fft_enter', 70_005);
  await page.getByLabel(CALLS, { exact: true }).click({ position: { x: 40, y: 8 } });
  const step = async (key, number) => {
    await viewer.timeline.lanes.press(key);
    await viewer.expectCursor('fft_enter', number);
  };
  await step('ArrowRight', 70_012);
  await step('ArrowLeft', 70_005);
  await viewer.timeline.show(10.00009, 10.00011);
  await step('ArrowLeft', 69_998);
  await viewer.timeline.expectWindow((begin, end) => begin < 9.9991 && 9.9991 < end);
});
