// Figures and assertions while a capture grows.

import assert from 'node:assert/strict';
import { boardTest } from '../support-js/page/board-test.mjs';
import { connect, untilCapturing } from '../support-js/page/connecting.mjs';
import {
  eventsIn,
  expectCount,
  liveTest,
  metadata,
  packets,
  part,
} from '../support-js/page/live-test.mjs';
import { tellBoard } from '../support-js/page/scripted-board.mjs';

const PROCESSOR_BYTE = 21;
/** The board loses no events before this share of its run. */
const SOUND_SHARE = 0.2;

const [motor, radio] = [0, 1].map((number) =>
  packets
    .slice(0, SOUND_SHARE * packets.length)
    .filter((packet) => packet[PROCESSOR_BYTE] === number),
);

/** How many of the motor's packets end inside an interrupt. */
const CUT = motor.findIndex(
  (_, count) =>
    count > 2 && eventsIn(Buffer.concat(motor.slice(0, count))).at(-1).name === 'isr_enter',
);

async function check(viewer, assertions) {
  await viewer.tab('Statistics');
  await viewer.page.getByRole('textbox', { name: 'Assert' }).fill(assertions);
  await viewer.page.keyboard.press('Enter');
}

function outcome(page, text = '') {
  return page.locator('.assertions[aria-busy=false] .advice').filter({ hasText: text });
}

function heading(page, text = '') {
  return page.locator('.statistics[aria-busy=false] > p:first-child').filter({ hasText: text });
}

async function secondsOf(locator) {
  return Number(/up to ([\d.]+) s/.exec(await locator.innerText())?.[1]);
}

/** Gives a function for the counts of events that the tab has shown since. */
async function watchCounts(page) {
  await page.evaluate(() => {
    window.counts = [];
    const note = () => {
      const text = document.querySelector('.statistics > p')?.textContent ?? '';
      const [, count] = /([\d,]+) events/.exec(text) ?? [];
      if (count) window.counts.push(Number(count.replaceAll(',', '')));
    };
    const all = { subtree: true, childList: true, characterData: true };
    new MutationObserver(note).observe(document.body, all);
  });
  return () => page.evaluate(() => window.counts);
}

function assertRising(counts) {
  assert.ok(new Set(counts).size > 1);
  assert.deepEqual(
    counts.filter((count, index) => count < counts[index - 1]),
    [],
  );
}

liveTest(
  'an interrupt whose end is on its way fails nothing, and a silent stream is named',
  [],
  async ({ viewer, page, link }) => {
    const sent = Buffer.concat([...motor.slice(0, CUT), ...radio]);
    link.write(sent);
    await expectCount(viewer, eventsIn(sent).length);
    await check(viewer, 'max(isr) < 50us');
    assert.match(await outcome(page).innerText(), /^passed/);
    const held = await secondsOf(outcome(page));
    await page.getByText(/No event has come from stream_0_0 after .* wait there/).waitFor();
    assert.ok((await secondsOf(heading(page))) <= held);

    await page.getByLabel('Go on without silent streams').click();
    await outcome(page, 'without stream_0_0').waitFor();
    assert.ok((await secondsOf(heading(page, 'without stream_0_0'))) > held);

    await page.getByLabel('Go on without silent streams').click();
    link.write(Buffer.concat(motor.slice(CUT)));
    await outcome(page, RegExp(`^passed(?!.*without stream).*up to (?!${held})`)).waitFor();
    assert.ok((await secondsOf(outcome(page))) > held);
  },
);

liveTest(
  'outcomes are renewed, counts only rise, and the end has the whole',
  [],
  async ({ viewer, page, link }) => {
    link.write(part(0, 0.1));
    await check(viewer, 'losses == 0');
    await outcome(page, /^passed.*up to/).waitFor();
    const counts = await watchCounts(page);
    for (const packet of packets.slice(0.1 * packets.length)) {
      link.write(packet);
      await page.waitForTimeout(4000 / packets.length);
    }
    await outcome(page, /^failed.*up to/).waitFor();
    link.end();
    const whole = eventsIn(part(0, 1)).length.toLocaleString('en-US');
    await heading(page, `Whole trace: ${whole} events`).waitFor();
    assert.doesNotMatch(await outcome(page).innerText(), /up to/);
    assertRising(await counts());
  },
);

liveTest(
  'a stream that turns up late takes no count back, and assertions go back to it',
  [],
  async ({ viewer, page, link }) => {
    link.write(Buffer.concat(radio));
    await expectCount(viewer, eventsIn(Buffer.concat(radio)).length);
    const counts = await watchCounts(page);
    await check(viewer, 'max(isr) < 50us');
    const ahead = await secondsOf(outcome(page));
    await heading(page, `up to ${ahead}`).waitFor();
    link.write(Buffer.concat(motor.slice(0, CUT)));
    await heading(page, 'without stream_0_0').waitFor();
    await page.getByText('No event has come from stream_0_0').waitFor();
    assert.match(await outcome(page).innerText(), /^passed/);
    assert.ok((await secondsOf(outcome(page))) < ahead);
    assertRising(await counts());
  },
);

liveTest('markers beyond the slowest stream wait for it', [], async ({ viewer, page, link }) => {
  const sent = Buffer.concat([...motor.slice(0, CUT), ...radio]);
  link.write(sent);
  await expectCount(viewer, eventsIn(sent).length);
  await viewer.timeline.expectWindow((_, end) => end > 0.7);
  await viewer.timeline.settle();
  await viewer.timeline.select(0.55, 0.65);
  await check(viewer, 'max(isr) < 50us');
  await page.getByText('Not all streams have come to the markers yet.').waitFor();
  await heading(page, /^Between the markers up to .*: 0 events/).waitFor();
  link.write(Buffer.concat(motor.slice(CUT)));
  await outcome(page, /^passed(?!.*up to)/).waitFor();
  await heading(page, /^Between the markers: [1-9]/).waitFor();
});

boardTest('a capture in the page also waits for every stream', {}, async (viewer, page) => {
  await connect(viewer, { metadata, Zephyr: true });
  await untilCapturing(page);
  const bytes = Buffer.concat([...motor.slice(0, CUT), ...radio]);
  await tellBoard(page, { bytes });
  await page.getByText(/2 streams/).waitFor();
  await check(viewer, 'max(isr) < 50us');
  await page.getByText('No event has come from stream_0_0').waitFor();
  await outcome(page, /^passed.*up to/).waitFor();
  await tellBoard(page, { bytes: Buffer.concat(motor.slice(CUT)) });
  await tellBoard(page, { unplugs: true });
  await heading(page, 'Whole trace').waitFor();
});
