import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { appendFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { followTrace } from '../support-js/installed.mjs';
import {
  damagedTicks,
  integer,
  PACKET_BYTES,
  TICK_METADATA,
  tickStream,
  ticks,
  writeFolder,
} from '../support-js/traces.mjs';

function append(folder, path, bytes) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  appendFileSync(join(folder, path), bytes);
}

function report(folder, ending, ...directories) {
  append(
    folder,
    '.hw-bridge/draft',
    JSON.stringify({ ending, traces: directories.map((directory) => ({ directory })) }),
  );
  renameSync(join(folder, '.hw-bridge/draft'), join(folder, '.hw-bridge/report.json'));
}

async function take(events, count = Infinity) {
  const taken = [];
  while (taken.length < count) {
    const { done, value } = await events.next();
    if (done) break;
    taken.push(value);
  }
  return taken;
}

const countsOf = (events) => events.map(({ payload }) => payload.count);
const range = (first, end) => Array.from({ length: end - first }, (_, index) => first + index);

test('streams that are written in pieces come merged, once, with no false problem', async () => {
  const [folder, files] = [join(writeFolder({}), 'later'), ticks(3)];
  const events = followTrace(folder, { onProblem: (problem) => assert.fail(problem.message) });
  const first = take(events, 100);
  append(folder, 'metadata', files.metadata);
  for (const name of ['even', 'odd']) append(folder, name, files[name].subarray(0, 1001));
  assert.deepEqual(countsOf(await first), range(0, 100));
  for (const name of ['even', 'odd']) append(folder, name, files[name].subarray(1001));
  report(folder, 'duration');
  assert.deepEqual(countsOf(await take(events)), range(100, 600));
});

test('a class and a stream can be added', async () => {
  const metadata = `/* CTF 1.8 */ typealias integer { size = 8; } := u8;
trace { major = 1; minor = 8; byte_order = le; };
stream { event.header := struct { u8 id; u8 timestamp; }; };
event { id = 0; name = old; fields := struct { u8 count; }; };`;
  const folder = writeFolder({ metadata, z: integer(0x070100, 3) });
  const events = followTrace(folder, { filter: 'count > 1' });
  const shown = async () =>
    (await take(events, 1)).map((its) => [its.stream, its.name, its.payload.count]);
  assert.deepEqual(await shown(), [['z', 'old', 7]]);
  append(folder, 'metadata', 'event { id = 1; name = new; fields := struct { u8 count; }; };');
  append(folder, 'a', integer(0x090301_010201, 6));
  assert.deepEqual(await shown(), [['a', 'new', 9]]);
  await events.return();
});

test('problems come once, and a restart leads to the next folder', async () => {
  const folder = writeFolder(damagedTicks());
  const kinds = [];
  const events = followTrace(folder, { onProblem: ({ kind }) => kinds.push(kind) });
  await take(events, 300);
  append(`${folder}-2`, 'metadata', TICK_METADATA);
  append(`${folder}-2`, 'stream', tickStream(1));
  report(folder, 'interrupted', 'trace', 'trace-2');
  const later = await take(events);
  assert.deepEqual([countsOf(later), later[0].trace], [range(0, 100), `${folder}-2`]);
  assert.deepEqual(kinds, ['gap', 'lost-events', 'restart']);
});

test('the parts of a flight recorder come once, also those that only the join shows', async () => {
  const stream = tickStream(5);
  const packets = (first, end) => stream.subarray(first * PACKET_BYTES, end * PACKET_BYTES);
  const part = (number) => `stream_0.00000${number}`;
  const folder = writeFolder({
    metadata: TICK_METADATA,
    [part(1)]: packets(0, 1),
    [part(2)]: packets(1, 2),
  });
  const events = followTrace(folder, { onProblem: (problem) => assert.fail(problem.message) });
  assert.deepEqual(countsOf(await take(events, 200)), range(0, 200));
  const rows = [
    ['part', 'head', 'offset', 'bytes'],
    [part(2), 0, 0, 2 * PACKET_BYTES],
    [part(3), 0, 2 * PACKET_BYTES, 2 * PACKET_BYTES],
  ];
  append(folder, part(2), packets(2, 3));
  append(folder, '.hw-bridge/parts.tsv', rows.map((row) => `${row.join('\t')}\n`).join(''));
  append(folder, 'stream_0', packets(1, 5));
  for (const number of [1, 2]) rmSync(join(folder, part(number)));
  report(folder, 'duration');
  assert.deepEqual(countsOf(await take(events)), range(200, 500));
});

test('it ends once the bridge has died, and not while that is only quiet', async (context) => {
  const bridge = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)', 'capture']);
  context.after(() => bridge.kill());
  const folder = writeFolder({ metadata: TICK_METADATA, stream: tickStream(1) });
  append(folder, '.hw-bridge/pid', `${bridge.pid}\n`);
  report(folder, null, 'trace');
  const messages = [];
  const all = take(followTrace(folder, { onProblem: ({ message }) => messages.push(message) }));
  await new Promise((resolve) => setTimeout(resolve, 4000));
  append(folder, 'stream', tickStream(2).subarray(PACKET_BYTES));
  bridge.kill('SIGKILL');
  assert.deepEqual(countsOf(await all), range(0, 200));
  assert.match(messages.join(), /^[^,]*hw-bridge died[^,]*$/);
});

test('it ends at `end`, on an abort, or when it is left while it waits', async () => {
  const folder = writeFolder({ metadata: TICK_METADATA, stream: tickStream(2) });
  assert.deepEqual(
    countsOf(await take(followTrace(folder, { begin: '+5us', end: '+9us' }))),
    range(5, 10),
  );

  const aborter = new AbortController();
  const aborted = followTrace(folder, { signal: aborter.signal });
  await take(aborted, 200);
  setTimeout(() => aborter.abort(new Error('enough')), 50);
  await assert.rejects(aborted.next(), /enough/);

  const left = followTrace(join(folder, 'stream'), { metadata: join(folder, 'metadata') });
  await take(left, 200);
  const waiting = left.next();
  await left.return();
  assert.equal((await waiting).done, true);
});

test('what cannot be followed is named', async () => {
  const folder = writeFolder({});
  writeFileSync(join(folder, 'trace.zip'), Buffer.alloc(PACKET_BYTES));
  await assert.rejects(
    followTrace(join(folder, 'trace.zip')).next(),
    /only a folder can be followed/,
  );
  assert.throws(() => followTrace('http://127.0.0.1/trace'), /only a path/);
});
