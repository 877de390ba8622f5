import assert from 'node:assert/strict';
import { test } from 'node:test';
import { board, ODD_PERIOD } from '../support-js/board.mjs';
import { collect, openTrace, queriesOf, RulesError } from '../support-js/installed.mjs';
import { asParsed, ctfJson, inSnakeCase } from '../support-js/programs.mjs';
import { damagedTicks, RTOS, ticks, writeFolder } from '../support-js/traces.mjs';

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

/** Statistics under the names that `ctf stats --json` has for them. */
function asCtfStats(all) {
  const instance = ({ beginNs, durationNs, event, label, lane }) => ({
    begin_ns: beginNs,
    duration_ns: durationNs,
    event,
    label,
    lane,
  });
  const steps = (bars) =>
    Array.from({ length: 32 }, (_, step) => bars.find((bar) => bar.step === step)?.count ?? 0);
  const span = ({
    name,
    open,
    uncertain,
    unknown,
    longestUncertain,
    durations: its,
    labels,
    unendedNs,
    unmeasuredNs,
  }) => ({
    ...{
      unendedNs,
      unmeasuredNs,
      variation: its?.variation,
      histogram: its ? steps(its.histogram) : [],
    },
    ...{ name, open, uncertain, unknown, count: its?.count ?? 0, total_ns: its?.totalNs ?? 0 },
    ...Object.fromEntries(
      ['min', 'median', 'p99', 'max'].map((key) => [`${key}_ns`, its?.[key].durationNs]),
    ),
    ...{ mean_ns: its?.meanNs, jitter_ns: its?.jitterNs, labels: labels.map(span) },
    longest: its?.longest.map(instance) ?? [],
    longest_uncertain: longestUncertain.map(instance),
  });
  const period = ({ min, meanNs, max, jitterNs, variation }) => ({
    variation,
    ...{ min_ns: min.durationNs, mean_ns: meanNs, max_ns: max.durationNs },
    ...{ jitter_ns: jitterNs, max_begin_ns: max.beginNs },
  });
  const report = {
    ...{ begin_ns: all.beginNs, duration_ns: all.durationNs, events: all.events },
    ...{ hasGap: all.hasGap, doubt: all.doubt, assertedFigures: all.assertedFigures },
    losses: {
      lost_events: all.lostEvents,
      lost_packets: all.lostPackets,
      skipped_bytes: all.skippedBytes,
      unpaired: all.unpaired,
    },
    unknown_cpus: all.unknownCpus.map(({ name, knownNs, unknownNs }) => ({
      name,
      known_ns: knownNs,
      unknown_ns: unknownNs,
    })),
    classes: all.classes.map(({ period: its, ...rest }) => ({
      ...rest,
      period: its && period(its),
    })),
    threads: all.threads.map((its) => ({
      ...{ name: its.name, is_idle: its.isIdle, running_ns: its.runningNs, cpu_share: its.share },
      ...{ turns: its.turns, longest_turn_ns: its.longest.durationNs, latency: span(its.latency) },
      ...{ execution: span(its.execution), response: span(its.response) },
      ...{ cpu_share_range: its.shareRange, variation: its.variation },
      ...{ deadline_ns: its.deadlineNs, misses: its.misses },
    })),
    locks: all.locks.map((its) => ({ ...its, waits: span(its.waits), holds: span(its.holds) })),
    ...{ queues: all.queues, heap: all.heap, values: all.values },
    spans: all.spans.map(span),
    periods: all.periods.map(span),
    assertions: all.assertions.map((its) => ({ ...its, worst: its.worst.map(instance) })),
  };
  return inSnakeCase(asParsed(report));
}

test('statistics, periods and assertions are those of ctf stats', async () => {
  const damaged = writeFolder(damagedTicks());
  const cases = [
    [
      RTOS,
      { assertions: ['max(isr) < 1ns', 'count(isr) > 0'], periods: ['adc_sample'] },
      'failed,passed',
    ],
    [
      writeFolder(board()),
      { assertions: ['max(fft) < 105us'], begin: '+10ms', end: '+20ms' },
      'passed',
    ],
    [damaged, { assertions: ['max(period(tick)) < 2us', 'losses == 0'] }, 'uncertain,failed'],
    [damaged, { assertions: ['max(period(tick)) < 2us'], allowUncertain: true }, 'passed'],
  ];
  const flags = { assertions: '--assert', periods: '--period', begin: '--begin', end: '--end' };
  for (const [folder, options, outcomes] of cases) {
    const words = Object.entries(options).flatMap(([name, values]) =>
      name === 'allowUncertain'
        ? '--allow-uncertain'
        : [values].flat().flatMap((its) => [flags[name], its]),
    );
    const statistics = await (await openTrace(folder)).statistics(options);
    assert.deepEqual(asCtfStats(statistics), ctfJson('stats', folder, ...words));
    assert.equal(statistics.assertions.map(({ outcome }) => outcome).join(), outcomes);
  }
});

test('a mistake in an assertion or a period is told', async () => {
  const trace = await openTrace(board());
  for (const [options, name, message] of [
    [{ assertions: ['max(ftt) < 1ms'] }, 'RangeError', /^`max\(ftt\) < 1ms`: .*did you mean `fft`/],
    [{ assertions: ['max(fft)'] }, 'RangeError', /^`max\(fft\)`: an assertion is a figure/],
    [{ periods: ['adk'] }, 'RangeError', /the period of `adk`/],
    [{ assertions: 'losses == 0' }, 'TypeError', /array of strings/],
  ]) {
    await assert.rejects(trace.statistics(options), { name, message });
  }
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
