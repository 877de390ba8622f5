// What the page's own capture knows beside its streams: true times, gaps and undecodable packets.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import {
  captured,
  LOSSLESS,
  lackingBytes,
  lackingClass,
  printed,
  simulated,
} from '../support-js/captures.mjs';
import { boardTest, play } from '../support-js/page/board-test.mjs';
import {
  bridged,
  connect,
  press,
  savedZip,
  untilCapturing,
  untilCounted,
  untilEnded,
} from '../support-js/page/connecting.mjs';
import { expectLoss, expectLossInExports, outcomeOf } from '../support-js/page/exporting.mjs';
import { tellBoard } from '../support-js/page/scripted-board.mjs';
import { BURST_EVENTS, BURSTS, METADATA, PAUSE_MS } from '../support-js/quiet-board.mjs';
import { TICK_METADATA, tickStream, writeFolder } from '../support-js/traces.mjs';

const SERIAL = { kind: 'serial' };
const fileOf = (metadata) => join(writeFolder({ metadata }), 'metadata');
const untilLength = (page, length) =>
  page
    .locator('.summary')
    .getByText(`${2 * BURST_EVENTS} events · ${length} ·`)
    .waitFor();

async function sendFirstBurst(viewer) {
  await connect(viewer, { metadata: fileOf(METADATA) });
  await untilCapturing(viewer.page);
  await tellBoard(viewer.page, { bytes: BURSTS[0] });
}

boardTest('a wrap that a silence hid is added, and saved', SERIAL, async (viewer, page) => {
  await sendFirstBurst(viewer);
  await delay(PAUSE_MS);
  await tellBoard(page, { bytes: BURSTS[1] });
  await untilLength(page, '2.650 s');
  const times = printed(writeFolder(await savedZip(page)));
  assert.equal(times.at(-1), '2650000000 sample');
});

boardTest('a frozen tab invents no wrap', SERIAL, async (viewer, page) => {
  await sendFirstBurst(viewer);
  await tellBoard(page, { bytes: BURSTS[1], freezesMs: PAUSE_MS });
  await untilLength(page, '552.8 ms');
});

boardTest('a packet that Stop cuts short is no loss', SERIAL, async (viewer, page) => {
  await connect(viewer, { metadata: fileOf(TICK_METADATA) });
  await untilCapturing(page);
  await tellBoard(page, { bytes: tickStream(3).subarray(0, -500) });
  await untilCounted(page, 200);
  await press(page, 'Stop capture');
  await untilEnded(page);
  assert.equal(await outcomeOf(viewer, 'losses == 0'), 'passed');
});

boardTest('bytes that were taken out are a loss, also later', SERIAL, async (viewer, page) => {
  const link = lackingBytes();
  const count = printed(captured(link)).length;
  await connect(viewer, { metadata: link.metadata });
  await untilCapturing(page);
  await tellBoard(page, { bytes: link.bytes });
  await untilCounted(page, count);
  await press(page, 'Stop capture');
  await untilEnded(page);
  await expectLossInExports(viewer, count);
  await page.reload();
  await press(page, 'Open');
  await expectLoss(viewer, count);
});

boardTest('packets of a lacking class are kept, with advice', {}, async (viewer, page) => {
  const { bytes, metadata } = lackingClass();
  const bar = page.getByRole('region', { name: 'Capture' });
  const advice = bar.getByRole('alert').getByText('Mend the metadata');
  await connect(viewer, { metadata });
  await untilCapturing(page);
  await tellBoard(page, { bytes });
  await untilCounted(page, printed(captured({ bytes, metadata })).length);
  await advice.waitFor();
  assert.doesNotMatch(await bar.innerText(), /lost/);
  await play(page);
  await advice.waitFor();
  const saved = await savedZip(page);
  assert.deepEqual(saved, bridged(bytes, metadata).files);
  const whole = simulated(LOSSLESS);
  const mended = writeFolder({ ...saved, 'capture/metadata': readFileSync(whole.metadata) });
  assert.deepEqual(printed(mended), printed(captured(whole)));
});

boardTest('a stream with no packet that decodes is saved empty', {}, async (viewer, page) => {
  const { bytes, metadata: whole } = simulated('1s');
  const metadata = fileOf(readFileSync(whole, 'utf8').replace(/^event \{ id = [14];.*$/gm, ''));
  await connect(viewer, { metadata });
  await play(page, { bytes });
  const files = await savedZip(page);
  assert.ok(Object.values(files).some((contents) => contents.length === 0));
  await untilCounted(page, printed(writeFolder(files)).length);
});

boardTest('a capture that was stored with no hidden files opens', {}, async (viewer, page) => {
  const files = { metadata: Buffer.from(TICK_METADATA), stream_0: tickStream(2) };
  await page.evaluate(
    async (entries) => {
      const request = indexedDB.open('ctf-viewer', 1);
      request.onupgradeneeded = () => {
        request.result.createObjectStore('captures', { keyPath: 'id' });
        request.result.createObjectStore('chunks');
      };
      await new Promise((resolve) => request.addEventListener('success', resolve));
      const change = request.result.transaction(['captures', 'chunks'], 'readwrite');
      const files = entries.map(([name, text]) => {
        const bytes = Uint8Array.fromBase64(text);
        change.objectStore('chunks').put(bytes, ['old', 0, name, bytes.length]);
        return { name, size: bytes.length };
      });
      const counts = { bytesPerSecond: 0, lostPackets: null, lostEvents: 0, rejectedBytes: 0 };
      const runs = [{ name: 'capture', files }];
      const state = { link: 'Probe', ending: 'interrupted', advice: null, ...counts, runs };
      const capture = { id: 'old', name: 'capture', startedAt: 0, linkErrors: 0, state };
      change.objectStore('captures').put(capture);
      await new Promise((resolve) => change.addEventListener('complete', resolve));
    },
    Object.entries(files).map(([name, bytes]) => [name, bytes.toString('base64')]),
  );
  await page.reload();
  await press(page, 'Open');
  await untilCounted(page, 200);
  assert.equal(await outcomeOf(viewer, 'losses == 0'), 'passed');
  assert.deepEqual(Object.values(await savedZip(page)), Object.values(files));
});
