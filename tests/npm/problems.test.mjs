import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openTrace, readAll, TraceError } from '../support-js/installed.mjs';
import {
  BAD_METADATA,
  damagedTicks,
  PACKET_BYTES,
  TICK_METADATA,
  tickStream,
  ticks,
  writeFolder,
} from '../support-js/traces.mjs';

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
  const { events } = await trace.count({ onProblem: () => heard++ });
  assert.deepEqual([heard, events], [2400, 120_100]);
});

test('totals report damage, however often they are asked for, and take strict', async () => {
  const calls = [
    ['count', {}],
    ['count', { filter: 'tick' }],
    ['count', { filter: 'count > 5', begin: '+1us' }],
    ['summary', {}],
    ['statistics', {}],
  ];
  for (const [method, options] of calls) {
    const trace = await openTrace(damagedTicks());
    await trace[method](options);
    assert.deepEqual(
      trace.problems.map(({ kind }) => kind),
      ['gap', 'lost-events'],
    );
    await trace.summary();
    const heard = [];
    const { events } = await trace[method]({ ...options, onProblem: (its) => heard.push(its) });
    assert.ok(events > 290);
    assert.deepEqual(heard, trace.problems);
    const damage = { name: 'TraceError', offset: PACKET_BYTES, isFailedRead: false };
    await assert.rejects(trace[method]({ ...options, strict: true }), damage);
    assert.equal((await trace.count({ end: '+50us', strict: true })).events, 51);
  }
});

test('a dangling link is reported', async () => {
  const folder = writeFolder(ticks(1));
  symlinkSync('absent', join(folder, 'link'));
  const trace = await openTrace(folder);
  assert.equal(await countEvents(trace), 200);
  assert.match(trace.problems[0].file, /link$/);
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
