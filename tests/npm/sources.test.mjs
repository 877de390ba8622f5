import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openTrace, readAll } from '../support-js/installed.mjs';
import { TICK_METADATA, tickStream, ticks, writeFolder } from '../support-js/traces.mjs';

const FILES = ticks(2);
const COUNTS = Array.from({ length: 400 }, (_, count) => count);

const mapFiles = (change) => Object.entries(FILES).map(([name, bytes]) => change(name, bytes));
const under = (folder) => Object.fromEntries(mapFiles((name, bytes) => [folder + name, bytes]));
const contentsAs = (convert) =>
  Object.fromEntries(mapFiles((name, bytes) => [name, convert(Buffer.from(bytes))]));

function directoryHandle(name, entries) {
  return {
    kind: 'directory',
    name,
    async *values() {
      yield* entries;
    },
  };
}

function fileHandle(name, bytes) {
  return { kind: 'file', name, getFile: async () => new File([bytes], name) };
}

for (const [kind, makeSource] of Object.entries({
  'a folder': () => writeFolder(FILES),
  'a metadata file': () => join(writeFolder({ ...FILES, ...under('deeper/') }), 'metadata'),
  'a folder above': () => writeFolder({ ...under('ust/64-bit/'), ...under('.hidden/') }),
  'a folder with a link to itself': () => {
    const folder = writeFolder(FILES);
    symlinkSync(folder, join(folder, 'loop'));
    return folder;
  },
  Files: () => mapFiles((name, bytes) => new File([bytes], name)),
  'a directory handle': () =>
    directoryHandle('outer', [directoryHandle('inner', mapFiles(fileHandle))]),
  'bytes by path': () => ({ ...under('top/'), ...under('top/.hidden/') }),
  ArrayBuffers: () => contentsAs((bytes) => new Uint8Array(bytes).buffer),
  'views into larger buffers': () =>
    contentsAs((bytes) => new DataView(Uint8Array.from([9, ...bytes, 9]).buffer, 1, bytes.length)),
  Blobs: () => contentsAs((bytes) => new Blob([bytes])),
})) {
  test(`reads ${kind}, merged by time`, async () => {
    const { events, problems } = await readAll(makeSource());
    assert.deepEqual([events.map((event) => event.payload.count), problems], [COUNTS, []]);
  });
}

test('reads a stream in ranges, and only as far as asked', async () => {
  const bytes = tickStream(16_000);
  const lengths = [];
  const read = (offset, length) => {
    lengths.push(length);
    return bytes.subarray(offset, offset + length);
  };
  const trace = await openTrace({ metadata: TICK_METADATA, stream: { size: bytes.length, read } });
  let count = 0;
  for await (const event of trace.events()) {
    assert.equal(event.payload.count, count);
    if (++count === 400_000) break;
  }
  assert.equal(count, 400_000);
  assert.ok(Math.max(...lengths) <= 2 << 20);
  assert.ok(lengths.reduce((sum, length) => sum + length) < bytes.length / 2);
});

test('passes over one trace do not disturb each other', async () => {
  const trace = await openTrace(ticks(100));
  const follower = trace.events();
  let count = 0;
  for await (const event of trace.events()) {
    assert.deepEqual((await follower.next()).value, event);
    count++;
  }
  assert.equal(count, 20_000);
});

test('calls of next() that overlap are answered in order', async () => {
  const events = (await openTrace(ticks(50))).events();
  const results = await Promise.all(Array.from({ length: 10_001 }, () => events.next()));
  assert.equal(results.pop().done, true);
  assert.ok(results.every(({ value }, count) => value.payload.count === count));
});

test('refuses what is no source', async () => {
  for (const source of [undefined, 7, ['path', 7], new Date(), { metadata: 7 }]) {
    await assert.rejects(openTrace(source), { name: 'TypeError', message: /a source is|expected/ });
  }
});

test('refuses two Files of one name', async () => {
  const file = new File([TICK_METADATA], 'metadata');
  await assert.rejects(openTrace([file, file]), /metadata: two files have this name/);
});
