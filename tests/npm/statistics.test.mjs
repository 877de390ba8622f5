import assert from 'node:assert/strict';
import { test } from 'node:test';
import { board, ODD_PERIOD } from './board.mjs';
import { collect, openTrace, queriesOf, RulesError } from './installed.mjs';
import { ticks } from './traces.mjs';

test('statistics give the time of threads and the durations of spans', async () => {
  const trace = await openTrace(board());
  const { durationNs, threads, spans } = await trace.statistics();
  assert.equal(durationNs, 99_550_000);
  assert.deepEqual(
    threads.map(({ name, isIdle, runningNs, turns }) => [name, isIdle, runningNs, turns]),
    [
      ['dsp (0x100)', false, 50_000_000, 100],
      ['idle (0x200)', true, 49_500_000, 100],
    ],
  );
  const [{ name, open, durations }, isr] = spans;
  assert.deepEqual([name, open, durations.count, isr.labels[0].name], ['fft', 1, 99, '5']);
  assert.deepEqual(
    [durations.min, durations.median, durations.max].map((its) => its.durationNs),
    [100_000, 102_000, 400_000],
  );
  const worst = await trace.at(durations.max.event);
  assert.deepEqual(
    [worst.name, worst.timeNs],
    ['fft_enter', 50_000_100_000n + BigInt(ODD_PERIOD * 1e6)],
  );
  assert.equal(durations.max.beginNs, worst.timeNs);
});

test('statistics take a range and rules', async () => {
  const trace = await openTrace(board());
  const rules = `[[span]]\nname = 'wake'\nbegin = 'name == isr_enter'\nend = 'payload.name == dsp'`;
  const { threads, spans } = await trace.statistics({ begin: '+10ms', end: '+20ms', rules });
  assert.deepEqual(
    threads.map((thread) => thread.runningNs),
    [5e6, 5e6],
  );
  const { count, max } = spans.find((span) => span.name === 'wake').durations;
  assert.deepEqual([count, max.durationNs], [10, 50_000]);
  assert.equal((await trace.statistics({ begin: '+90ms' })).spans[0].durations.count, 9);
  await assert.rejects(
    trace.statistics({ rules: `${rules}\nmatch = 'irk'` }),
    (error) =>
      error instanceof RulesError && error.line === 5 && /did you mean `irq`/.test(error.message),
  );
  await assert.rejects(trace.statistics({ filter: 'x' }), TypeError);
});

test('matches are found by their numbers, however far apart', async () => {
  const queries = queriesOf(await openTrace(ticks(200)));
  await collect(queries.index());
  const matches = queries.matches(
    'count < 3 or count >= 20000 and count < 39000 or count == 39999',
  );
  await matches.advance();
  const counts = async (first, end) =>
    (await matches.rows(first, end)).map((row) => Number(row.payload[0][1]));
  assert.equal(matches.count, 19_004);
  assert.deepEqual(await counts(1, 5), [1, 2, 20_000, 20_001]);
  assert.deepEqual(await counts(19_002, 19_010), [38_999, 39_999]);
  const [row] = await queries.rows(30_000, 30_001);
  assert.equal(await matches.countBefore(row.mark), 10_003);
  assert.deepEqual(await counts(10_003, 10_004), [30_000]);
});

test('a large Blob, which is scanned through a stream, gives the same events', async () => {
  const files = ticks(3000);
  const blobs = Object.fromEntries(
    Object.entries(files).map(([name, bytes]) => [name, new Blob([bytes])]),
  );
  const [plain, scanned] = await Promise.all(
    [files, blobs].map(async (source) => (await openTrace(source)).columns()),
  );
  assert.deepEqual(scanned, plain);
});
