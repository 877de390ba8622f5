import assert from 'node:assert/strict';
import { test } from 'node:test';
import { tar } from '../support-js/archives.mjs';
import { collect, followTrace, openTrace, queriesOf } from '../support-js/installed.mjs';
import { DATE_NS, MESSAGE_RULES, MESSAGES, radios, silentCapture } from '../support-js/radios.mjs';
import { INDEXES, serve } from '../support-js/server.mjs';
import { writeFolder } from '../support-js/traces.mjs';

const ALIGN = { align: ['message'], rules: MESSAGE_RULES };

/** How far the worst time is from the truth, which starts at `zeroNs`, in microseconds. */
async function errorOf(trace, zeroNs) {
  const off = ({ timeNs, payload }) => Math.abs(Number(timeNs - zeroNs) / 1000 - payload.truth);
  return Math.max(...(await collect(trace.events())).map(off));
}

const messagesOf = (trace) =>
  trace.problems.map(({ kind, message }) => `${kind}: ${message}`).join();

test('two boards align by their messages, and by hand with what that found', async () => {
  const trace = await openTrace(radios(), ALIGN);
  assert.deepEqual(trace.problems, []);
  assert.ok((await errorOf(trace, 3_000_000_000n)) < 3);
  const keys = (await collect(trace.events())).map(({ name, payload }) => `${name} ${payload.key}`);
  const inOrder = Array.from({ length: MESSAGES }, (_, key) => [`send ${key}`, `receive ${key}`]);
  assert.deepEqual(keys, inOrder.flat());

  const [{ trace: path, method, samples, offsetNs, driftPpm, text }] = trace.alignment.placements;
  assert.deepEqual([path, method, samples, Math.round(driftPpm)], ['b', 'exchanged', MESSAGES, 50]);
  assert.match(text, /^b: offset -123[01]\.\d+s, drift \+(49|50)\.\d+ppm, from 400 messages/);
  const byHand = await openTrace(radios(), {
    shifts: [{ trace: 'b', offset: offsetNs, driftPpm }],
  });
  assert.ok((await errorOf(byHand, 3_000_000_000n)) < 3);
  const shifted = await openTrace(radios(), { shifts: [{ trace: 'b', offset: '-1231s' }] });
  assert.equal(Math.round((await errorOf(shifted, 3_000_000_000n)) / 100), 20);
});

test('aligning tells how much it has passed of streams that take several reads', async () => {
  const fractions = [];
  await openTrace(radios(150_000), { ...ALIGN, onProgress: (its) => fractions.push(its) });
  assert.deepEqual([fractions.at(-1), fractions.length > 2], [1, true]);
});

test('unrelated clocks get a warning that says how to align them', async () => {
  const trace = await openTrace(radios());
  assert.match(trace.alignment.unrelated, /a, b each count from a start of their own$/);
  assert.match(messagesOf(trace), /^clock: the clocks are unrelated.*`shifts` or `align`/);
  assert.deepEqual((await openTrace(radios(), { shifts: [{ offset: 0 }] })).problems, []);
});

test('cycles can be told from times after an offset, but not after a drift', async () => {
  const clockAfter = async (shift) => {
    const { clock, hasDrift } = queriesOf(await openTrace(silentCapture(), { shifts: [shift] }));
    return [clock?.offsetNs, hasDrift];
  };
  assert.deepEqual(await clockAfter({ offset: 1500 }), [1500n, false]);
  assert.deepEqual(await clockAfter({ driftPpm: 0.3 }), [undefined, true]);
});

test('a capture has its hidden wraps, and is anchored, from each kind of source', async (context) => {
  const files = silentCapture();
  const folder = writeFolder(files);
  const nested = Object.fromEntries(
    Object.entries(files).map(([path, its]) => [`run/${path}`, its]),
  );
  const listing = await serve(context, nested);
  const hiding = await serve(context, nested, {
    index: (names) => INDEXES.html(names.filter((name) => name[0] !== '.')),
  });
  const named = ['metadata', 'stream_0', '.hw-bridge/arrivals.tsv'].map(
    (name) => `${hiding.url}run/${name}`,
  );
  for (const source of [
    folder,
    `${folder}/metadata`,
    files,
    nested,
    tar(nested),
    listing.url,
    named,
    hiding.url,
  ]) {
    const plain = await openTrace(source);
    assert.equal(plain.streams.length, 1);
    assert.deepEqual([await errorOf(plain, 0n), plain.alignment.hiddenWraps], [0, []]);
    const trace = await openTrace(source, { anchor: true });
    assert.deepEqual([trace.problems, trace.alignment.placements[0].method], [[], 'arrivals']);
    assert.ok((await errorOf(trace, DATE_NS + 500_000n)) < 0.01);
  }
  assert.ok(!listing.requests.some((url) => url.includes('seams')));
  assert.equal((await collect(followTrace(folder, { onProblem: assert.fail }))).length, 20);
});

test('wraps that are not sure get a warning, which anchoring does not lift', async () => {
  const seams = 'stream\toffset\tkind\tvalue\tfrom\nstream_0\t120\tdoubt\t50000000\t0\n';
  for (const anchor of [false, true]) {
    const trace = await openTrace(
      { ...silentCapture(), '.hw-bridge/seams.tsv': seams },
      { anchor },
    );
    assert.equal(trace.alignment.hiddenWraps.length, 1);
    assert.match(messagesOf(trace), /^clock: .*not sure how often its narrow clock wrapped$/);
  }
});

test('what cannot be aligned is said', async () => {
  for (const [options, name, message] of [
    [{ ...ALIGN, align: ['mesage'] }, 'RangeError', /did you mean `message`/],
    [{ ...ALIGN, rules: `${MESSAGE_RULES}\ncolour = 1` }, 'RulesError', /^line 6/],
    [{ shifts: [{ trace: 'c' }] }, 'RangeError', /no trace at `c`, only at a, b/],
    [{ shifts: [{ driftPpm: Number.NaN }] }, 'RangeError', /10% at most/],
    [{ shifts: [{ offset: 1n << 200n }] }, 'RangeError', /292 years/],
    [{ shifts: [{ offset: 0.5 }] }, 'TypeError', /exact nanoseconds/],
    [{ shifts: [{ drift: 5 }] }, 'TypeError', /unknown option `drift`/],
    [{ align: 'message' }, 'TypeError', /array of strings/],
  ]) {
    await assert.rejects(openTrace(radios(), options), { name, message });
  }
  assert.match(
    messagesOf(await openTrace(radios(), { anchor: true })),
    /^clock: a: there are no arrival times/,
  );
});
