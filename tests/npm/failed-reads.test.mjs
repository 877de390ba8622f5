// A read that fails ends its call, and leaves nothing behind.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { tar, zip } from '../support-js/archives.mjs';
import { flaky, seeded } from '../support-js/flaky.mjs';
import { collect, openTrace, queriesOf, TraceError } from '../support-js/installed.mjs';
import { serve } from '../support-js/server.mjs';
import { PACKET_BYTES, ticks, writeFolder } from '../support-js/traces.mjs';

const SEEDS = 4 * Number(process.env.CTF_TEST_SCALE ?? 1);
const FILES = ticks(260);
const EVENTS = 52_000;

async function digestOf({ files }) {
  const hash = createHash('sha1');
  for (const blob of Object.values(files)) hash.update(Buffer.from(await blob.arrayBuffer()));
  return hash.digest('hex');
}

async function using(job, use) {
  try {
    return await use(job);
  } finally {
    job.close();
  }
}

const plot = async (trace) => ({ begin: 0, end: (await trace.summary()).endNs, pixels: 3 });

const CALLS = {
  count: (trace) => trace.count(),
  someCount: (trace) => trace.count({ filter: 'count > 777', begin: '+20ms', end: '+45ms' }),
  summary: (trace) => trace.summary(),
  statistics: (trace) => trace.statistics({ assertions: ['losses == 0', 'events > 0'] }),
  columns: async (trace) => (await trace.columns()).map((table) => table.length),
  batches: async (trace) => (await collect(trace.batches({ order: 'reverse' }))).flat().length,
  at: async (trace) => (await trace.at(40_000)).payload,
  seek: async (trace) => using(await trace.seek('+30ms'), (cursor) => cursor.position()),
  convert: async (trace) => digestOf(await trace.convert({ to: 'ctf2', filter: 'count > 9' })),
  extremes: async (trace) => queriesOf(trace).extremes('count', await plot(trace)),
  matches: (trace) =>
    using(queriesOf(trace).matches('count > 99'), (its) => its.advance().then(() => its.count)),
  lanes: (trace) => using(queriesOf(trace).analyse('', true), (its) => its.statistics()),
};

/** Each try must either meet no failure, or throw. */
async function untilWhole(link, call) {
  for (link.rate = 0.3; ; link.rate *= 0.8) {
    const before = link.failures;
    const outcome = await call().catch((error) => {
      assert.ok(error instanceof TraceError && error.isFailedRead, error);
      assert.match(error.message, /^\S+: cannot be read: /);
      assert.ok(link.failures > before, 'an earlier failure has stuck');
      return error;
    });
    if (outcome instanceof TraceError) continue;
    assert.equal(link.failures, before, 'a failure has passed in silence');
    return outcome;
  }
}

const damaged = Buffer.from(FILES.odd).fill(0x55, 99 * PACKET_BYTES, 99 * PACKET_BYTES + 4);
for (const [kind, files] of Object.entries({
  'a folder': FILES,
  'a damaged folder': { ...FILES, odd: damaged },
  'a zip': { 'a.zip': zip(FILES) },
  'a tgz': { 'a.tgz': gzipSync(tar(FILES)) },
})) {
  test(`whichever reads of ${kind} fail, each call is whole or throws`, async () => {
    const [sound, expected] = [await openTrace(files), {}];
    for (const [name, call] of Object.entries(CALLS)) expected[name] = await call(sound);
    let failures = 0;
    for (let seed = 0; seed < SEEDS; seed++) {
      const [link, random] = [flaky(files, seed), seeded(seed)];
      const trace = await untilWhole(link, () => openTrace(link.source));
      const order = Object.keys(CALLS).map((name) => [random(), name]);
      for (const [, name] of order.sort(([a], [b]) => a - b)) {
        const outcome = await untilWhole(link, () => CALLS[name](trace));
        assert.deepEqual(outcome, expected[name], `${name}, seed ${seed}`);
      }
      assert.deepEqual(trace.problems, sound.problems);
      failures += link.failures;
      trace.close();
    }
    assert.ok(failures >= SEEDS);
  });
}

test('a cursor, matches and calls that share a read go on where it failed', async () => {
  const link = flaky(FILES, 1);
  const trace = await openTrace(link.source);
  const cursor = await trace.seek(0);
  for (let count = 0; count < 20_000; count++)
    assert.equal((await untilWhole(link, () => cursor.next())).payload.count, count);
  const matches = queriesOf(trace).matches('count >= 2000');
  await untilWhole(link, () => matches.advance());
  assert.equal(matches.count, EVENTS - 2000);
  link.rate = 1;
  const outcomes = await Promise.allSettled([trace.count(), trace.summary(), trace.at(-1)]);
  assert.ok(outcomes.every(({ reason }) => reason.isFailedRead));
  link.rate = 0;
  assert.equal((await trace.count()).events, EVENTS);
});

test('a server that fails at random leaves out no file and no event', async (context) => {
  const [random, link] = [seeded(7), { rate: 0, failures: 0 }];
  const intercept = () => (random() < link.rate && ++link.failures ? [503, {}] : undefined);
  const files = { ...FILES, 'deeper/metadata': FILES.metadata, 'deeper/odd': FILES.odd };
  const { url } = await serve(context, files, { intercept });
  const isFailedRead = (error) => assert.ok(error.isFailedRead, error);
  for (let round = 0; round < 4 * SEEDS; round++) {
    let trace;
    for (link.rate = 0.2; !trace; ) trace = await openTrace(url).catch(isFailedRead);
    let counts;
    while (!counts) counts = await trace.count().catch(isFailedRead);
    assert.deepEqual([counts.events, trace.problems], [1.5 * EVENTS, []]);
    trace.close();
  }
  assert.ok(link.failures > SEEDS);
});

test('a file that is cut gives no total and no output until it is back', async () => {
  const [folder, home] = [writeFolder(FILES), writeFolder({})];
  const trace = await openTrace(folder);
  truncateSync(join(folder, 'odd'), 200 * PACKET_BYTES);
  const failure = { file: join(folder, 'odd'), message: /size changed/, isFailedRead: true };
  await assert.rejects(trace.count(), failure);
  await assert.rejects(collect(trace.events()), failure);
  await assert.rejects(trace.save(join(home, 'out'), { to: 'ctf1' }), failure);
  assert.deepEqual(readdirSync(home), []);
  writeFileSync(join(folder, 'odd'), FILES.odd);
  assert.deepEqual([(await trace.count()).events, trace.problems], [EVENTS, []]);
});

test('no assertion passes while a file that was named is missing', async () => {
  const folder = writeFolder(ticks(1));
  const trace = await openTrace(['metadata', 'even', 'absent'].map((name) => join(folder, name)));
  const { assertions } = await trace.statistics({ assertions: ['losses == 0'] });
  assert.equal(assertions[0].outcome, 'failed');
  assert.match(assertions[0].reason, /not all was read.*absent: cannot be read/);
  await assert.rejects(trace.count({ strict: true }), /absent: cannot be read/);
});

/** Its reads never end, from when `hang` is called. */
function hanging() {
  let isHung = false;
  const read = (offset, length) =>
    isHung ? new Promise(() => {}) : FILES.odd.subarray(offset, offset + length);
  const hang = () => {
    isHung = true;
  };
  return { source: { metadata: FILES.metadata, odd: { size: FILES.odd.length, read } }, hang };
}

const aWhile = () => new Promise((resolve) => setTimeout(resolve, 20));

test('closing settles the calls that wait for a read', async () => {
  const { source, hang } = hanging();
  const trace = await openTrace(source);
  const cursor = await trace.seek(0);
  hang();
  const steps = [cursor.next(), cursor.previous(), cursor.position()];
  const calls = Object.values(CALLS).map((call) => call(trace));
  calls.push(trace.events().next(), trace.nameAddresses(source.odd));
  await aWhile();
  cursor.close();
  await Promise.all(steps.map((step) => assert.rejects(step, /the cursor is closed/)));
  trace.close();
  await Promise.all(calls.map((call) => assert.rejects(call, /the trace is closed/)));
});

test('an abort settles an opening that waits for a read', async () => {
  const { source, hang } = hanging();
  hang();
  for (const files of [source, { 'a.zip': source.odd }]) {
    const aborter = new AbortController();
    const opening = openTrace(files, { signal: aborter.signal });
    await aWhile();
    aborter.abort(new Error('enough'));
    await assert.rejects(opening, /enough/);
  }
});
