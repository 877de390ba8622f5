import assert from 'node:assert/strict';
import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openTrace, readAll, TraceError } from './installed.mjs';
import {
  BAD_METADATA,
  damagedTicks,
  PACKET_BYTES,
  TICK_METADATA,
  tickStream,
  ticks,
  writeFolder,
} from './traces.mjs';

async function countEvents(trace, options) {
  let count = 0;
  for await (const _ of trace.events(options)) count++;
  return count;
}

test('bad metadata is an error with its file, line and column', async () => {
  const folder = writeFolder(BAD_METADATA);
  await assert.rejects(openTrace(folder), (error) => {
    assert.ok(error instanceof TraceError);
    assert.deepEqual([error.file, error.line, error.column], [join(folder, 'metadata'), 7, 29]);
    assert.match(error.message, /metadata:7:29: .*u17.*\n.*u17 magic;.*\n.*\^$/);
    return true;
  });
});

test('a path with no trace is named', async () => {
  const folder = writeFolder({ notes: 'hello' });
  for (const [path, message] of [
    [folder, /no file named `metadata`/],
    [join(folder, 'notes'), /not a trace's folder/],
    [join(folder, 'absent'), /cannot be read: ENOENT/],
  ]) {
    await assert.rejects(openTrace(path), { name: 'TraceError', file: path, message });
  }
});

test('a bad trace does not hide a good one beside it', async () => {
  const { events, problems } = await readAll({ ...ticks(1), 'bad/metadata': 'trace {' });
  assert.equal(events.length, 200);
  assert.ok(problems.some(({ file, severity }) => file === 'bad/metadata' && severity === 'error'));
});

test('damage and losses are data, in order with the intact events', async () => {
  const trace = await openTrace(damagedTicks());
  const met = [];
  let count = 0;
  const onProblem = ({ kind }) => met.push([kind, count]);
  for await (const _ of trace.events({ onProblem })) count++;
  assert.equal(count, 300);
  assert.deepEqual(met[0], ['gap', 100]);

  assert.equal(await countEvents(trace), 300);
  const [gap, loss, ...repeated] = trace.problems;
  assert.deepEqual(
    [gap.severity, gap.file, gap.offset, gap.losses.skippedBytes],
    ['error', 'stream', PACKET_BYTES, BigInt(PACKET_BYTES)],
  );
  assert.deepEqual(
    [loss.severity, loss.kind, loss.losses.lostEvents],
    ['warning', 'lost-events', 7n],
  );
  assert.deepEqual(repeated, []);
});

test('the list of problems is bounded, but onProblem hears of all', async () => {
  const stream = tickStream(1201, { discarded: (packet) => packet });
  const trace = await openTrace({ metadata: TICK_METADATA, stream });
  let heard = 0;
  await countEvents(trace, { onProblem: () => heard++ });
  assert.deepEqual([heard, trace.problems.length], [1200, 1000]);
});

test('a stream that cannot be read costs only its own events', async () => {
  const odd = { size: 100, read: () => Promise.reject(new Error('the cable is out')) };
  const { events, problems } = await readAll({ ...ticks(1), odd });
  assert.equal(events.length, 100);
  assert.deepEqual(
    [problems[0].file, problems[0].message],
    ['odd', 'cannot be read: the cable is out'],
  );
});

test('a dangling link and a file that shrinks are reported', async () => {
  const folder = writeFolder(ticks(1));
  symlinkSync('absent', join(folder, 'link'));
  const trace = await openTrace(folder);
  truncateSync(join(folder, 'odd'), 10);
  assert.equal(await countEvents(trace), 100);
  assert.match(trace.problems[0].file, /link$/);
  assert.match(trace.problems[1].message, /size changed/);
});

test('closing stops a pass, even in the middle of a read', async () => {
  const trace = await openTrace(writeFolder(ticks(1)));
  const [started, waiting] = [trace.events(), trace.events()];
  await started.next();
  const pending = waiting.next();
  trace.close();
  trace.close();
  await assert.rejects(pending, /the trace is closed/);
  await assert.rejects(started.next(), /the trace is closed/);
  await assert.rejects(trace.events().next(), /the trace is closed/);
});

test('an unknown option is refused', async () => {
  const trace = await openTrace(ticks(1));
  await assert.rejects(countEvents(trace, { colour: 'red' }), /unknown option `colour`/);
});
