// What `at` and a cursor keep between calls.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openTrace, readAll } from '../support-js/installed.mjs';
import { mixed } from '../support-js/mixed.mjs';

const FILES = mixed(20_000);
const { events: ALL } = await readAll(FILES);

/** An indexed trace, and what tells how often its files have been read since the last asking. */
async function counting() {
  let reads = 0;
  const counted = (bytes) => {
    const blob = new Blob([bytes]);
    const slice = (start, end) => {
      reads++;
      return blob.slice(start, end);
    };
    return { size: blob.size, slice };
  };
  const entries = Object.entries(FILES).map(([path, bytes]) => [path, counted(bytes)]);
  const trace = await openTrace(Object.fromEntries(entries));
  await trace.summary();
  const takeReads = () => {
    const count = reads;
    reads = 0;
    return count;
  };
  return [trace, takeReads];
}

test('neighbouring numbers take no seek each', async () => {
  const [trace, takeReads] = await counting();
  for (const [first, step] of [
    [9000, 1],
    [15_000, -1],
    [-1, -1],
    [100, 3],
  ]) {
    takeReads();
    for (let [number, left] = [first, 1000]; left > 0; [number, left] = [number + step, left - 1])
      assert.deepEqual(await trace.at(number), ALL.at(number));
    const reads = takeReads();
    assert.ok(reads < 100, `${reads} reads from ${first}`);
  }
});

test('numbers in any order, at once, past the end or aborted, give their own events', async () => {
  const trace = await openTrace(FILES);
  const end = ALL.length;
  const numbers = [5, 5, 4, 0, 1, end - 1, end, end + 1, end - 2, 7000, 6999, 9001, -end, -end - 1];
  const expected = numbers.map((number) => ALL.at(number));
  for (const [index, number] of numbers.entries())
    assert.deepEqual(await trace.at(number), expected[index], String(number));
  const aborted = assert.rejects(trace.at(6, { signal: AbortSignal.abort() }), {
    name: 'AbortError',
  });
  assert.deepEqual(await Promise.all(numbers.map((number) => trace.at(number))), expected);
  await aborted;
  await assert.rejects(trace.at(1.5), RangeError);
  trace.close();
  await assert.rejects(trace.at(5), /closed/);
});

test('leaving a loop frees what a cursor has read, and it keeps its place', async () => {
  const [trace, takeReads] = await counting();
  const cursor = await trace.seek({ event: 500 });
  for await (const event of cursor) {
    assert.deepEqual(event, ALL[500]);
    break;
  }
  takeReads();
  assert.deepEqual(await cursor.next(), ALL[501]);
  assert.ok(takeReads() > 0);
});
