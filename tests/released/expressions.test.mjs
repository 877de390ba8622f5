// The filters, times and assertions in the tables of the released manual keep their meanings.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { board, PERIODS } from '../support-js/board.mjs';
import { printed } from '../support-js/captures.mjs';
import { ctfJson } from '../support-js/programs.mjs';
import { writeFolder, writeLoose } from '../support-js/traces.mjs';
import { traceOf } from './inputs.mjs';

const CLASSES = {
  tx: 'u32 len; u32 data[2]; struct { struct { u32 len; } header; } frame;',
  shape: 'struct { u32 x; } points[3]; floating_point { exp_dig = 8; mant_dig = 24; } gain;',
  sched_wakeup_new: 'string name; enum : u32 { READY, WARNING, FAULT } level;',
  bind: 'enum : u32 { v4, v6 } kind; variant <kind> { struct { u32 port; } v4; struct { u32 port; } v6; } address;',
};
const [TRACE] = writeLoose({
  'trace.json': traceOf(CLASSES, [
    [1000, 'tx', { len: 4, data: [42, 10], frame: { header: { len: 15 } } }],
    [2000, 'tx', { len: 1000, data: [10, 42], frame: { header: { len: 1000 } } }],
    [3000, 'shape', { points: [{ x: 1 }, { x: 2 }, { x: 3 }], gain: 0.1 }],
    [4000, 'sched_wakeup_new', { name: 'Link down', level: 'READY' }],
    [5000, 'sched_wakeup_new', { name: 'a timeout', level: 'FAULT' }],
    [6000, 'bind', { kind: 'v4', address: { port: 80 } }],
    [7000, 'bind', { kind: 'v6', address: { port: 80 } }],
  ]),
});

/** Each event is known by its time in milliseconds. */
const selected = (...words) =>
  printed(TRACE, ...words).map((line) => Number.parseInt(line, 10) / 1e6);

const FILTERS = {
  'len != 4': [2],
  'not len == 4': [2, 3, 4, 5, 6, 7],
  '!(len == 4) && name == tx || name == shape': [2, 3],
  'payload.len == 1_000': [2],
  'len < 1.5e9': [1, 2],
  'len > -0x2a': [1, 2],
  'frame.header.len == 0o17': [1],
  'len == frame.header.len': [2],
  'data == 42': [1, 2],
  'data[0] == 0b1010': [2],
  'points.x == 2': [3],
  'points[2].x == 3': [3],
  '`points`.x == true': [3],
  'address.port == 80': [6, 7],
  'address.v4.port == 80': [6],
  'gain == 0.1': [3],
  'gain < inf and not gain == nan': [3],
  'level == READY': [4],
  'level == "READY"': [4],
  'level >= WARNING': [5],
  "payload.name ~ '[a-z]?t*'": [5],
  'payload.name !~ "[!a-z]*"': [5],
  timeout: [5],
  'sched_*_new': [4, 5],
  '"link down"': [4],
  'event.id == 1': [3],
  'cycles == 2000 or time_ns == 3000000': [2, 3],
};

test('filter.md: each form selects its events', () => {
  const found = Object.keys(FILTERS).map((filter) => [filter, selected('--filter', filter)]);
  assert.deepEqual(Object.fromEntries(found), FILTERS);
});

test('cli.md: each form of a time is understood', () => {
  const times = [
    '0.002500000',
    '+1.5ms',
    '00:00:00.0025',
    '1970-01-01 00:00:00.0025',
    '1970-01-01T00:00:00.0025Z',
  ];
  for (const time of times) assert.deepEqual(selected('--clock-gmt', '--end', time), [1, 2], time);
});

const OUTCOMES = {
  'max(isr) <= 20us': 'passed',
  'min(isr) > 20us': 'failed',
  'mean(isr) == 20000ns': 'passed',
  'median(isr) < 1ms': 'passed',
  'p99(isr) >= 1s': 'failed',
  'p99.9(isr) < 1min': 'passed',
  'total(isr) == 2ms': 'passed',
  'jitter(isr) < 1h': 'passed',
  [`count(isr) == ${PERIODS}`]: 'passed',
  [`count(adc) > ${PERIODS}`]: 'failed',
  'events > 100': 'passed',
  'rate(adc) > 2000': 'failed',
  'cpu(dsp) > 20%': 'passed',
  'max(period(adc)) == 1ms': 'passed',
  'max(period(name == adc and channel == 0)) == 2ms': 'passed',
  'lost_events == 0': 'passed',
  'lost_packets == 0': 'passed',
  'skipped_bytes == 0': 'passed',
  'losses == 0': 'passed',
};

test('stats.md: each figure can be asserted', () => {
  const words = Object.keys(OUTCOMES).flatMap((assertion) => ['--assert', assertion]);
  const { assertions } = ctfJson('stats', writeFolder(board()), ...words);
  const found = assertions.map(({ assertion, outcome }) => [assertion, outcome]);
  assert.deepEqual(Object.fromEntries(found), OUTCOMES);
});
