import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { diffTraces, openTrace, TraceError } from '../support-js/installed.mjs';
import { writeKernel } from '../support-js/kernel.mjs';
import { asParsed, ctfJson, inSnakeCase } from '../support-js/programs.mjs';

// Only the longer run has the round with the inversion.
const [[SOUND, RULES_FILE], [INVERTED]] = [writeKernel(19), writeKernel(60)];
const rules = readFileSync(RULES_FILE, 'utf8');
const ASSERTION = 'max(wait(*)) < +50%';

test('a comparison is that of ctf diff, from traces and from baselines', async () => {
  const [before, after] = [await openTrace(SOUND), await openTrace(INVERTED)];
  const expected = ctfJson('diff', SOUND, INVERTED, '--rules', RULES_FILE, '--assert', ASSERTION);
  assert.deepEqual(
    [expected.findings[0].change, expected.assertions[0].outcome, expected.assertions[0].value],
    ['new', 'failed', 5_300_000],
  );
  assert.ok(expected.changes.find(({ figure }) => figure === 'max(wait(spi))').significant);
  const saved = await before.baseline({ rules });
  assert.deepEqual(JSON.parse(saved), ctfJson('stats', SOUND, '--rules', RULES_FILE, '--findings'));
  const later = new TextEncoder().encode(await after.baseline({ rules }));
  for (const sides of [
    [before, after],
    [saved, after],
    [saved, later],
  ]) {
    const { overlays, ...rest } = await diffTraces(...sides, { rules, assertions: [ASSERTION] });
    assert.deepEqual(inSnakeCase(asParsed(rest)), expected);
    const waits = overlays.find(({ subject }) => subject === 'wait(spi)');
    assert.deepEqual([waits.minNs, waits.maxNs], [300_000, 5_300_000]);
  }
});

test('what is no side is refused, and so is a relative assertion on one run', async () => {
  const trace = await openTrace(SOUND);
  await assert.rejects(diffTraces('{"events": 1}', trace), TraceError);
  await assert.rejects(diffTraces(trace, {}), { name: 'TypeError', message: /`after`/ });
  await assert.rejects(diffTraces(trace, trace, { begin: 0 }), TypeError);
  await assert.rejects(diffTraces(trace, trace, { assertions: ['cpu < +1%'] }), RangeError);
  await assert.rejects(trace.statistics({ assertions: [ASSERTION] }), /two runs/);
});
