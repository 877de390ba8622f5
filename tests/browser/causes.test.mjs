// Findings, explanations, and the lanes and charts that lead to a cause.

import assert from 'node:assert/strict';
import { board, ODD_PERIOD } from '../support-js/board.mjs';
import { writeKernel } from '../support-js/kernel.mjs';
import { copied } from '../support-js/page/clipboard.mjs';
import { press } from '../support-js/page/connecting.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { ctfJson } from '../support-js/programs.mjs';
import { writeFolder } from '../support-js/traces.mjs';

const [KERNEL, RULES] = writeKernel();
const isPurple = ([red, green, blue]) => red > green + 60 && blue > green + 60;

async function explanation(page) {
  const why = page.locator('.why[aria-busy=false]');
  await why.waitFor();
  return [await why.locator('p').innerText(), ...(await why.locator('li').allTextContents())];
}

pageTest('a finding is counted, and a click shows who is involved', async (viewer, page) => {
  await viewer.drop(KERNEL, RULES);
  const [{ text }] = ctfJson('diagnose', KERNEL, '--rules', RULES).findings;
  await page.getByRole('button', { name: '1 finding: priority-inversion' }).waitFor();
  await viewer.tab('Findings 1');
  await press(page, `priority-inversion: ${text}.`);
  assert.deepEqual((await explanation(page)).slice(0, 2), [
    'Why? For 5.000 ms of 5.300 ms, radio waited for spi, which logger held while it was held off by crunch.',
    'blocked on spi by logger, 5.295 ms',
  ]);
  assert.deepEqual(await viewer.timeline.marks(), {
    'Threads: radio': 'waits',
    'Locks: spi': 'lock',
    'Threads: logger': 'holder',
    'Threads: logger, priority': undefined,
    'Threads: crunch': 'culprit',
  });
  assert.equal(await page.locator('.measure').innerText(), '5.300000 ms 189 Hz');
  assert.ok(isPurple(await viewer.timeline.colour('Threads: crunch', 0.204, 0)));
  const pasted = await copied(page, () => press(page, 'Copy the finding'));
  assert.ok(pasted.startsWith(`priority-inversion: ${text}.\n  At 0.200400000 s.\n`), pasted);
  await press(page, 'Show all lanes');
  assert.ok((await viewer.timeline.titles()).includes('CPUs: load'));
});

pageTest('a healthy trace has no count, and says what was not checked', async (viewer, page) => {
  await viewer.drop(writeFolder(board(50)));
  await viewer.tab('Findings');
  await page.getByText('No findings in what could be checked.').waitFor();
  await page.getByText(/leak: no event tells of an allocation/).waitFor();
  assert.equal(await page.locator('.findings-count').count(), 0);
});

pageTest('a click on a wait, a span or a gap says why, as ctf why does', async (viewer, page) => {
  const { timeline } = viewer;
  await viewer.drop(KERNEL, RULES);
  await timeline.show(0.2, 0.207);
  await page.mouse.click(...(await timeline.pointAt('Threads: logger', 0.203)));
  const range = ['--begin', '7.2005', '--end', '7.2055'];
  const { text } = ctfJson('why', KERNEL, '--rules', RULES, '--thread', 'logger', ...range);
  assert.deepEqual(await explanation(page), [
    `Why? ${text}.`,
    'preempted by crunch, 5.000 ms',
    'crunch running, 5.000 ms',
  ]);
  await page.mouse.click(...(await timeline.pointAt('Threads: radio', 0.202)));
  await page.getByText('↓ wakes').waitFor();
  await press(page, 'Only these lanes');
  assert.deepEqual((await timeline.titles()).slice(0, 2), ['Threads: radio', 'Locks: spi']);

  await viewer.drop(writeFolder(board(), 'board'));
  await viewer.expectCursor('isr_enter', 1);
  await timeline.show(0.061, 0.062);
  await page.mouse.click(...(await timeline.pointAt('Threads: dsp (0x100), spans', 0.0613)));
  assert.equal((await explanation(page))[0], 'Why? For all 400.0 us, dsp was at work.');
});

pageTest(
  'threads go by priority, above lanes of locks, queues, the heap and handlers',
  async (viewer, page) => {
    const { timeline } = viewer;
    await page.setViewportSize({ width: 1280, height: 1200 });
    await viewer.drop(KERNEL, RULES);
    assert.deepEqual((await timeline.titles()).slice(0, 13), [
      'CPUs: load',
      'CPUs: CPU',
      'Interrupts: CPU',
      'Threads: radio',
      'Threads: crunch',
      'Threads: logger',
      'Threads: logger, priority',
      'Threads: idle',
      'Locks: spi',
      'Queues: samples',
      'Heap: bytes in use',
      'Handlers: isr 5',
      'Handlers: isr 6',
    ]);
    await timeline.show(0.03, 0.031);
    const tip = async (...place) => (await timeline.tip(...place)).slice(0, 2);
    assert.deepEqual(await tip('Locks: spi', 0.0304), ['logger', '495.0 us']);
    assert.deepEqual(await tip('Handlers: isr 6', 0.030305), ['6', '10.00 us']);
    assert.equal((await tip('Queues: samples', 0.030118))[0], 'depth of samples = 1');
    assert.equal((await tip('Heap: bytes in use', 0.0305))[0], 'bytes in use = 64');
    assert.equal((await tip('Threads: logger, priority', 0.0305))[0], 'priority of logger = 3');
    await timeline.show(0.2, 0.21);
    assert.deepEqual(await tip('CPUs: load', 0.203), ['load 100.0%', 'crunch 100.0%']);
    assert.deepEqual(await tip('CPUs: load', 0.208), ['load 0.0%']);

    await press(page, 'Columns');
    await page.getByLabel('Thread', { exact: true }).check();
    await page.keyboard.press('Escape');
    await viewer.goTo(9);
    const threadOf = (number, name) =>
      page.locator(`#event-${number} .thread`).getByText(name).waitFor();
    await threadOf(8, 'isr 5');
    await threadOf(11, 'logger');
    await viewer.filter('name == give');
    await threadOf(2, 'radio');
    await threadOf(3, 'logger');
  },
);

pageTest('zoomed out, a lane is as tall as it is busy', async (viewer) => {
  await viewer.drop(writeFolder(board(20_000)));
  const height = async (lane) => {
    const downs = Array.from({ length: 15 }, (_, place) => place + 1);
    const colours = await Promise.all(downs.map((down) => viewer.timeline.colour(lane, 9, down)));
    return colours.filter(([, , , opacity]) => opacity > 127).length;
  };
  assert.equal(await height('Interrupts: CPU'), 2);
  assert.ok([7, 8].includes(await height('CPUs: CPU')));
});

pageTest(
  'an outlier in the scatter is a click away, in a lane that was hidden',
  async (viewer, page) => {
    await page.setViewportSize({ width: 1280, height: 400 });
    await viewer.drop(writeFolder(board()));
    await page.getByLabel('Find lanes').fill('adc');
    await viewer.tab('Statistics');
    await press(page, 'Each instance of fft over time');
    const chart = page.locator('.scatter[aria-busy=false] canvas');
    const { width } = await chart.boundingBox();
    await chart.click({ position: { x: (width * (0.01 + 0.0611 / 0.09955)) / 1.02, y: 20 } });
    await viewer.expectCursor('fft_enter', ODD_PERIOD * 7 + 5);
    const lane = page.locator('.lane.revealed');
    assert.equal(await lane.getAttribute('aria-label'), 'Threads: dsp (0x100), spans');
    await viewer.timeline.settle();
    const [own, all] = await Promise.all(
      [lane, viewer.timeline.lanes].map((its) => its.boundingBox()),
    );
    assert.ok(own.y >= all.y && own.y + own.height <= all.y + all.height + 1);
  },
);

pageTest('the flame graph adds up the spans between the markers', async (viewer, page) => {
  await viewer.drop(writeFolder(board()));
  await viewer.timeline.show(0.06, 0.063);
  await viewer.timeline.select(0.0608, 0.0628);
  await viewer.tab('Flames');
  await page.getByRole('button', { name: 'fft: 502.0 us in 2 spans' }).waitFor();
  await page.getByRole('button', { name: '5: 40.00 us in 2 spans' }).waitFor();
});

pageTest('a pinned lane stays in view, and in the address', async (viewer, page) => {
  await viewer.drop(KERNEL, RULES);
  await page.getByLabel('Pin radio').click();
  await page.waitForURL(/pin=Threads/);
  await viewer.timeline.lanes.evaluate((lanes) => lanes.scrollTo(0, 9999));
  await page.getByLabel('Events: take').waitFor();
  assert.equal((await viewer.timeline.titles())[0], 'Threads: radio');
  await viewer.timeline.show(0.2, 0.21);
  assert.equal((await viewer.timeline.tip('Threads: radio', 0.203))[0], 'waits for spi');
});
