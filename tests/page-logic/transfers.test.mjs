import assert from 'node:assert/strict';
import { test } from 'node:test';
import { importPage } from './modules.mjs';

const { TransferSize } = await importPage('device/worker/transfer-size');

/** The sizes of transfers while packets of 64 bytes come in bursts. */
function sizesAt(bytesPerSecond, burst, size = new TransferSize(64, 0), start = 0) {
  return Array.from({ length: 20_000 }, (_, packet) => {
    size.count(64, start + (1000 * 64 * (packet - (packet % burst))) / bytesPerSecond);
    return size.bytes;
  });
}

test('at a low rate a transfer is one packet, however bursty that is', () => {
  for (const burst of [1, 8, 64]) assert.deepEqual(new Set(sizesAt(44_000, burst)), new Set([64]));
});

test('at a high rate transfers grow at once, and shrink when it falls', () => {
  const size = new TransferSize(64, 0);
  assert.ok(sizesAt(1_000_000, 1, size)[300] > 3000);
  assert.equal(sizesAt(44_000, 1, size, 1280)[200], 64);
});
