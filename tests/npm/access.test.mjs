import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  collect,
  FilterError,
  openTrace,
  queriesOf,
  readAll,
  TraceError,
} from '../support-js/installed.mjs';
import { mixed } from '../support-js/mixed.mjs';
import { damagedTicks, integer, PACKET_BYTES, ticks } from '../support-js/traces.mjs';

const FILES = mixed(20_000);
const { events: ALL } = await readAll(FILES);
const [begin, end] = [ALL[5001].timeNs, ALL[12_345].timeNs];
const IN_RANGE = ALL.filter(({ timeNs }) => timeNs >= begin && timeNs <= end);

/** Events are equal if these are, and a difference is then short to print. */
const keys = (events) =>
  events
    .map((event) => event && `${event.stream} ${event.cycles} ${event.streamContext.task}`)
    .join('\n');

for (const isIndexed of [false, true]) {
  const open = async () => {
    const trace = await openTrace(FILES);
    if (isIndexed) await trace.summary();
    return trace;
  };
  const how = isIndexed ? 'with the index' : 'without the index';

  test(`ranges, filters and orders equal a plain pass, ${how}`, async () => {
    const trace = await open();
    const read = async (options) => keys(await collect(trace.events(options)));
    assert.equal(await read({ begin, end }), keys(IN_RANGE));
    assert.equal(await read({ begin, end, order: 'reverse' }), keys(IN_RANGE.toReversed()));
    assert.equal(
      await read({ order: 'stream' }),
      keys(ALL.toSorted((a, b) => a.stream.localeCompare(b.stream))),
    );
    assert.equal(
      await read({ begin, end, filter: 'name == "rare" or length > 5' }),
      keys(IN_RANGE.filter(({ name, payload }) => name === 'rare' || payload.length > 5)),
    );
    assert.equal(keys((await collect(trace.batches({ begin, end }))).flat()), keys(IN_RANGE));
    const byPacket = await collect(trace.events({ order: 'packet' }));
    assert.equal(byPacket.length, ALL.length);
    assert.equal(new Set(byPacket.slice(0, 50).map(({ stream }) => stream)).size, 1);
  });

  test(`a cursor steps both ways from a time or a number, ${how}`, async () => {
    const trace = await open();
    // Once a cursor has its place, it makes no difference how it got there.
    const far = [3, -5, 9000, -12_000, -2100, 1, 20_100, -2];
    const near = [3, -5, 300, -600, 1000, -2];
    for (const [place, first, walk] of [
      [begin, ALL.indexOf(IN_RANGE[0]), far],
      [{ event: 19_501 }, 19_501, near],
    ]) {
      const cursor = await trace.seek(place);
      let position = first;
      for (const steps of walk) {
        assert.equal(await cursor.position(), position);
        const [found, expected] = [[], []];
        for (let step = 0; step < Math.abs(steps); step++) {
          found.push(await (steps > 0 ? cursor.next() : cursor.previous()));
          expected.push(ALL[steps > 0 ? position : position - 1]);
          if (expected.at(-1)) position += Math.sign(steps);
        }
        assert.equal(keys(found), keys(expected));
      }
      assert.equal(keys(await collect(cursor)), keys(ALL.slice(-2)));
      cursor.close();
      await assert.rejects(cursor.next(), /the cursor is closed/);
    }
  });

  test(`events by number, and counts, ${how}`, async () => {
    const trace = await open();
    const counts = await trace.count({ begin, end, filter: 'name != "sample"' });
    const chosen = IN_RANGE.filter(({ name }) => name !== 'sample');
    const count = (key, value) => [value, chosen.filter((event) => event[key] === value).length];
    assert.equal(counts.events, chosen.length);
    assert.deepEqual(
      [...counts.classes, ...counts.streams].map(({ name, events }) => [name, events]),
      [
        count('name', 'frame'),
        count('name', 'rare'),
        ...trace.streams.map(({ name }) => count('stream', name)),
      ],
    );
    for (const number of [0, 7777, 19_999, 20_000, -1, -20_000, -20_001]) {
      assert.deepEqual(await trace.at(number), ALL.at(number));
    }
  });
}

test('a time is nanoseconds, a Date, seconds or an offset', async () => {
  const trace = await openTrace(ticks(20));
  const first = async (begin) => (await trace.events({ begin }).next()).value.payload.count;
  const times = [1_700_000_000_002_000_000n, new Date(1_700_000_000_002), '1700000000.002', '+2ms'];
  assert.deepEqual(await Promise.all(times.map(first)), [2000, 2000, 2000, 2000]);
  await assert.rejects(first(1.7e18), /exact nanoseconds/);
  await assert.rejects(first('soon'), RangeError);
});

test('a seek reads little of a packetized stream', async () => {
  const { metadata, s000 } = mixed(150_000, { streams: 1 });
  let bytesRead = 0;
  const read = (offset, length) => {
    bytesRead += length;
    return s000.subarray(offset, offset + length);
  };
  const trace = await openTrace({ metadata, s000: { size: s000.length, read } });
  const events = await collect(trace.events({ begin: '1700000000.024999' }));
  assert.deepEqual([events.length, events[0].cycles], [6, 74_997n]);
  assert.ok(bytesRead < s000.length / 10, `${bytesRead} of ${s000.length}`);
});

test('two boards with the same metadata stay apart', async () => {
  const files = Object.entries(ticks(1));
  const board = (name) => files.map(([file, contents]) => [`${name}/${file}`, contents]);
  const trace = await openTrace(Object.fromEntries([...board('left'), ...board('right')]));
  const events = await collect(trace.events({ end: '+1us' }));
  assert.deepEqual(
    events.map((event) => `${event.trace}/${event.stream}`),
    ['left/even', 'right/even', 'left/odd', 'right/odd'],
  );
});

test('a stream beyond 4 GiB is read at its right offsets', async () => {
  const { metadata, s000 } = mixed(50, { streams: 1 });
  const [packetBytes, packets] = [2 ** 28, 20];
  const padded = metadata.replace('u32 packet_size;', 'u32 packet_size; u32 content_size;');
  const padding = Buffer.alloc(4 << 20);
  const packet = (number) => {
    const head = [s000.subarray(0, 4), integer(8 * packetBytes, 4), integer(8 * (29 + 13), 4)];
    const time = integer(3000 * number, 8);
    return Buffer.concat([
      ...head,
      time,
      time,
      integer(number, 1),
      integer(2, 1),
      time,
      integer(0, 3),
      integer(number, 1),
    ]);
  };
  const read = (offset, length) => {
    const number = Math.floor((offset + length - 1) / packetBytes);
    const [start, its] = [number * packetBytes - offset, packet(number)];
    if (-start >= its.length) return padding.subarray(0, length);
    const bytes = Buffer.alloc(length);
    its.copy(bytes, Math.max(start, 0), Math.max(-start, 0));
    return bytes;
  };
  const trace = await openTrace({
    metadata: padded,
    stream: { size: packets * packetBytes, read },
  });
  const events = await collect(trace.events({ begin: '+17ms' }));
  assert.deepEqual(
    events.map(({ payload }) => payload.what),
    [17, 18, 19],
  );
  assert.deepEqual([(await trace.at(-1)).packetContext.cpu, trace.problems], [19, []]);
});

test('progress rises to 1, and a signal stops the work', async () => {
  const trace = await openTrace(ticks(4000));
  const seen = [];
  await trace.count({ filter: 'count > 5', onProgress: (fraction) => seen.push(fraction) });
  assert.ok(seen.length > 2 && seen.at(-1) === 1);
  assert.deepEqual(
    seen,
    seen.toSorted((a, b) => a - b),
  );

  for (const work of [
    (options) => collect(trace.events(options)),
    (options) => trace.columns(options),
    (options) => trace.summary(options),
  ]) {
    const controller = new AbortController();
    const onProgress = (fraction) => fraction > 0.1 && controller.abort(new Error('enough'));
    await assert.rejects(work({ signal: controller.signal, onProgress }), /enough/);
  }
  assert.equal((await trace.summary()).events, 800_000);
});

test('mistakes and strict reading throw classes with their place', async () => {
  const trace = await openTrace(damagedTicks());
  await assert.rejects(trace.count({ filter: 'cuont > 1' }), (error) => {
    assert.deepEqual(
      [error.constructor, error.column, error.suggestion],
      [FilterError, 1, 'count'],
    );
    return error.message.includes('^');
  });
  await assert.rejects(collect(trace.events({ strict: true })), (error) => {
    assert.deepEqual(
      [error.constructor, error.file, error.offset],
      [TraceError, 'stream', PACKET_BYTES],
    );
    return true;
  });
  const { events, losses, problems } = await trace.summary();
  assert.deepEqual([events, problems.length], [300, 2]);
  assert.deepEqual(losses, { lostEvents: 7n, lostPackets: 0n, skippedBytes: BigInt(PACKET_BYTES) });
  trace[Symbol.dispose]();
  await assert.rejects(trace.count(), /the trace is closed/);
});

test('the metadata has the type of every field', async () => {
  const [{ dialect, environment, clocks, eventClasses }] = (await openTrace(FILES)).metadata;
  assert.deepEqual([dialect, environment], ['ctf1', { board: 'rev C' }]);
  assert.deepEqual(
    [clocks[0].frequency, clocks[0].offsetNs],
    [3_000_000n, 1_700_000_000_000_000_000n],
  );
  const unsigned = (bits) => ({ kind: 'integer', bits, signed: false, base: 10 });
  assert.deepEqual(eventClasses[1].payload.members, [
    { name: 'length', type: unsigned(8) },
    { name: 'words', type: { kind: 'array', length: undefined, element: unsigned(32) } },
    { name: 'note', type: { kind: 'string', encoding: 'utf-8', length: undefined } },
  ]);
  assert.deepEqual(eventClasses[0].payload.members[2].type.mappings[1], {
    label: 'BUSY',
    ranges: [[1n, 1n]],
  });
});

test("the viewer's queries draw density, extremes and losses", async () => {
  const queries = queriesOf(await openTrace(damagedTicks()));
  assert.equal((await collect(queries.index())).at(-1).events, 300);
  const plot = { begin: '+0us', end: '+399999ns', pixels: 4 };
  assert.deepEqual([...(await queries.density(plot))], [100, 0, 100, 100]);
  const { minima, maxima } = await queries.extremes('count', plot);
  assert.deepEqual(
    [[...minima], [...maxima]],
    [
      [0, NaN, 200, 300],
      [99, NaN, 299, 399],
    ],
  );
  const { total, pixels } = await queries.losses(plot);
  assert.deepEqual([total.lostEvents, pixels.length], [7n, 2]);
});
