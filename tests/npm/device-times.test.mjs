// The decoder of live bytes holds the board's clock against the host's.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { collect, createDecoder, createDecoderStream, lite } from '../support-js/installed.mjs';
import {
  BURST_EVENTS,
  BURSTS,
  METADATA as metadata,
  PAUSE_MS,
  STAMPED_LENGTH_NS,
  TRUE_LENGTH_NS,
} from '../support-js/quiet-board.mjs';

function lengthOf(events) {
  assert.equal(events.length, 2 * BURST_EVENTS);
  return events.at(-1).timeNs - events[0].timeNs;
}

/** `ticksAt` says whether the host runs so many milliseconds after the first burst. */
async function decode(context, create, ticksAt) {
  const decoder = await create({ metadata });
  let now = -100;
  context.mock.method(performance, 'now', () => 1000 + now);
  const events = [];
  for (; now <= PAUSE_MS; now += 100) {
    if (ticksAt(now)) events.push(...decoder.tick());
    if (now % PAUSE_MS === 0) events.push(...decoder.push(BURSTS[now / PAUSE_MS]));
  }
  return lengthOf([...events, ...decoder.end()]);
}

for (const [name, ticksAt, length] of [
  ['a wrap that a silence hid is added', () => true, TRUE_LENGTH_NS],
  ['a stall that a silence follows hides no wrap', (at) => at < 300 || at > 2000, TRUE_LENGTH_NS],
  ['a stalled host invents no wrap', (at) => at < 300, STAMPED_LENGTH_NS],
  ['nor does one whose timer runs first', (at) => at < 300 || at === PAUSE_MS, STAMPED_LENGTH_NS],
  ['without ticks, the time of a push means nothing', () => false, STAMPED_LENGTH_NS],
]) {
  for (const [entry, create] of Object.entries({
    whole: createDecoder,
    lite: lite.createDecoder,
  })) {
    test(`${name} (${entry})`, async (context) => {
      assert.equal(await decode(context, create, ticksAt), length);
    });
  }
}

test('a stream listens through a silence', async () => {
  const { writable, readable } = createDecoderStream({ metadata });
  const [writer, events] = [writable.getWriter(), collect(readable)];
  await delay(300);
  await writer.write(BURSTS[0]);
  await delay(PAUSE_MS);
  await writer.write(BURSTS[1]);
  await writer.close();
  assert.equal(lengthOf(await events), TRUE_LENGTH_NS);
});
