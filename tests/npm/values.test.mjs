import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openTrace, queriesOf, readAll, toJSON } from '../support-js/installed.mjs';
import { integer, oneEvent, text, ticks } from '../support-js/traces.mjs';

async function payloadOf(...description) {
  const { events, problems } = await readAll(oneEvent(...description));
  assert.deepEqual([events.length, problems], [1, []]);
  return events[0].payload;
}

async function textsOf(...description) {
  const trace = await openTrace(oneEvent(...description));
  const rows = await queriesOf(trace).rows(0, 2);
  trace.close();
  return Object.fromEntries(rows[0].payload);
}

test('an event has its time, stream, class and scopes', async () => {
  const { events } = await readAll(ticks(2));
  assert.deepEqual(
    { ...events[301] },
    {
      timeNs: 1_700_000_000_000_301_000n,
      cycles: 301n,
      trace: '',
      stream: 'odd',
      id: 0n,
      name: 'tick',
      packetContext: { batch: 1 },
      streamContext: undefined,
      eventContext: undefined,
      payload: { count: 301 },
    },
  );
});

test('an event without a clock has no time', async () => {
  const { events } = await readAll(oneEvent('u8 level;', integer(1, 1)));
  assert.deepEqual([events[0].timeNs, events[0].cycles], [undefined, undefined]);
});

for (const [size, signed, value] of [
  [32, true, -(2 ** 31)],
  [53, false, 2 ** 53 - 1],
  [53, true, -(2 ** 52)],
  [54, false, 1n],
  [64, false, 2n ** 64n - 1n],
  [64, true, -(2n ** 63n)],
  [128, false, 1n],
  [128, false, 2n ** 63n],
  [128, false, 2n ** 128n - 1n],
  [200, true, -1n],
  [200, true, -(2n ** 199n) + 5n],
]) {
  test(`${value} in ${size} bits is a ${typeof value}`, async () => {
    const padding = size % 8 ? `integer { size = ${8 - (size % 8)}; } padding;` : '';
    const fields = `integer { size = ${size}; signed = ${signed}; } value; ${padding}`;
    assert.equal((await payloadOf(fields, integer(value, Math.ceil(size / 8)))).value, value);
  });
}

test('compound fields keep their structure', async () => {
  const payload = await payloadOf(
    `enum : u8 { number, word, other = 1 ... 9 } tag;
     variant <tag> { u32 number; string word; } chosen;
     u8 length;
     struct { u8 x; string y; } points[length];
     u8 grid[2][1];
     struct {} nothing;
     enum : u64 { one = 1 } unknown;
     floating_point { exp_dig = 8; mant_dig = 24; } ratio;`,
    ...[integer(1, 1), text('😀 é'), integer(2, 1), integer(5, 1), text('a'), integer(6, 1)],
    ...[text(''), integer(0x0807, 2), integer(2, 8), integer(0xbfc00000, 4)],
  );
  assert.deepEqual(payload, {
    tag: { value: 1, labels: ['word', 'other'] },
    chosen: '😀 é',
    length: 2,
    points: [
      { x: 5, y: 'a' },
      { x: 6, y: '' },
    ],
    grid: [[7], [8]],
    nothing: {},
    unknown: { value: 2n, labels: [] },
    ratio: -1.5,
  });
});

test('text ends at its NUL, and odd bytes do not shift the next string', async () => {
  const payload = await payloadOf(
    'string marked; integer { size = 8; encoding = UTF8; } fixed[4]; string broken; string last;',
    ...[text('\ufeffa'), text('b\0c'), Buffer.from([0xf0, 0x9f, 0]), text('d')],
  );
  assert.deepEqual(payload, { marked: '\ufeffa', fixed: 'b', broken: '\ufffd', last: 'd' });
});

test('a field named __proto__ is data', async () => {
  const payload = await payloadOf(
    'struct { u8 x; } ___proto__; u8 constructor;',
    integer(0x201, 2),
  );
  assert.deepEqual(Object.entries(payload), [
    ['__proto__', { x: 1 }],
    ['constructor', 2],
  ]);
  assert.equal(Object.getPrototypeOf(payload), Object.prototype);
});

test('names stay data when a structure is met often enough to be compiled', async () => {
  const names = ['__proto__', 'constructor', '0', 'a"]}); throw 1; //', '`\\', '\u2028'];
  const type = { type: 'fixed-length-unsigned-integer', length: 8, 'byte-order': 'little-endian' };
  const members = names.map((name) => ({ name, 'field-class': type }));
  const metadata = [
    { type: 'preamble', version: 2 },
    { type: 'data-stream-class' },
    {
      type: 'event-record-class',
      'payload-field-class': { type: 'structure', 'member-classes': members },
    },
  ]
    .map((fragment) => `\x1e${JSON.stringify(fragment)}`)
    .join('');
  const stream = Buffer.alloc(3000 * names.length, Buffer.from([0, 1, 2, 3, 4, 5]));
  const { events } = await readAll({ metadata, stream });
  const expected = Object.fromEntries(names.map((name, index) => [name, index]));
  assert.deepEqual([events[0].payload, events[2999].payload], [expected, expected]);
});

test('JSON loses nothing', async () => {
  const { events } = await readAll(
    oneEvent(
      'u64 wide; floating_point { exp_dig = 8; mant_dig = 24; } odd[3]; struct { u8 x; } ___proto__;',
      ...[
        integer(-1, 8),
        integer(0x7fc00000, 4),
        integer(0xff800000, 4),
        integer(0x80000000, 4),
        integer(7, 1),
      ],
    ),
  );
  assert.equal(
    JSON.stringify(events[0]),
    '{"trace":"","stream":"stream","id":"0","name":"sample","payload":' +
      '{"wide":"18446744073709551615","odd":["NaN","-Infinity","-0"],"__proto__":{"x":7}}}',
  );
  assert.deepEqual(toJSON({ blob: Uint8Array.of(1, 0xab) }), { blob: '01ab' });
});

test('an event too large for the heap loses its fields, and the next is whole', async () => {
  const { events, problems } = await readAll(
    oneEvent(
      'u32 length; integer { size = 1; } bits[length];',
      ...[integer(2 ** 24, 4), Buffer.alloc(2 ** 21), integer(8, 4), integer(1, 1)],
    ),
  );
  assert.deepEqual(
    events.map((event) => event.payload),
    [undefined, { length: 8, bits: [1, 0, 0, 0, 0, 0, 0, 0] }],
  );
  assert.deepEqual(
    problems.map(({ kind, offset }) => [kind, offset]),
    [['field', 0]],
  );
});

test('rows show declared bases, labels and hidden characters', async () => {
  const texts = await textsOf(
    `integer { size = 16; base = hex; signed = true; } mask;
     enum : u8 { IDLE, BUSY } state;
     struct { integer { size = 8; base = 2; } bits[2]; } inner;
     string note;`,
    ...[integer(-2, 2), integer(1, 1), integer(0x0502, 2), text('a\n\u202eb')],
  );
  assert.deepEqual(texts, {
    mask: '0xfffe',
    state: 'BUSY (1)',
    inner: '{bits=[0b10, 0b101]}',
    note: '"a\\n\\u202eb"',
  });
});

test('a row stays short whatever its event holds', async () => {
  const texts = await textsOf('u8 samples[100000]; u8 after;', Buffer.alloc(100_001));
  assert.match(texts.samples, /^\[0, 0, .{1990,2000}…$/);
  assert.deepEqual(Object.keys(texts), ['samples', 'after']);
});
