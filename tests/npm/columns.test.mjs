import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertTables } from '../support-js/columns.mjs';
import { collect, openTrace } from '../support-js/installed.mjs';
import { mixed } from '../support-js/mixed.mjs';
import { damagedTicks, ROOT, ticks, writeFolder } from '../support-js/traces.mjs';

const SOURCES = {
  'one stream': mixed(40_000, { streams: 1 }),
  'three streams': mixed(60_000),
  '300 streams': mixed(20_000, { streams: 300 }),
  'a variant': mixed(20_000, { hasVariant: true }),
  damage: damagedTicks(),
  'CTF 2': join(ROOT, 'fixtures/ctf2/sensors'),
  'the proposal': join(ROOT, 'fixtures/prop/sensors'),
  'the draft': join(ROOT, 'fixtures/draft/bit-fields'),
};

for (const [name, source] of Object.entries(SOURCES)) {
  test(`columns hold the same as events, with ${name}`, async () => {
    const trace = await openTrace(source);
    for (const options of [
      {},
      { order: 'reverse' },
      { order: 'stream' },
      { begin: '+1ms', filter: 'id != 0' },
    ]) {
      const tables = await trace.columns({ ...options, cycles: true });
      assertTables(trace, tables, await collect(trace.events(options)));
    }
  });
}

test('batches of columns are bounded, and hold consecutive events', async () => {
  const trace = await openTrace(SOURCES['three streams']);
  const [batches, events] = [
    await collect(trace.columnBatches({ cycles: true })),
    await collect(trace.events()),
  ];
  assert.ok(batches.length > 1);
  for (const tables of batches) {
    assertTables(
      trace,
      tables,
      events.splice(
        0,
        tables.reduce((sum, table) => sum + table.length, 0),
      ),
    );
  }
  assert.equal(events.length, 0);
});

test('each field has the narrowest array, and only the fields asked for are read', async () => {
  const trace = await openTrace(mixed(100));
  const [{ payload, streamContext, cycles }, frame] = await trace.columns();
  const columns = [
    payload.level,
    payload.total,
    payload.state,
    streamContext.task,
    frame.payload.words.values,
  ];
  assert.deepEqual(
    columns.map((column) => column.constructor),
    [Float64Array, BigUint64Array, Uint8Array, Int16Array, Uint32Array],
  );
  assert.deepEqual([Object.getPrototypeOf(payload), cycles], [Object.prototype, undefined]);

  const [sample] = await trace.columns({ fields: ['payload.state', '__proto__'] });
  assert.deepEqual(
    [Object.keys(sample.payload), sample.streamContext],
    [['state', '__proto__'], undefined],
  );
  await assert.rejects(trace.columns({ fields: ['stat'] }), /no event has a column `stat`/);
});

test('files that are large enough to be read ahead give the same as their bytes', async () => {
  const files = ticks(6000);
  assert.ok(files.even.length > 6 << 20);
  const [ahead, plain] = [await openTrace(writeFolder(files)), await openTrace(files)];
  const bytesOf = ([{ timeNs, payload }]) =>
    Buffer.concat([timeNs, payload.count].map((column) => Buffer.from(column.slice().buffer)));
  for (const order of ['time', 'stream', 'reverse']) {
    const [found, expected] = await Promise.all(
      [ahead, plain].map((trace) => trace.columns({ order })),
    );
    assert.ok(bytesOf(found).equals(bytesOf(expected)), order);
  }
  assert.deepEqual(ahead.problems, []);
});
