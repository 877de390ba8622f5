import assert from 'node:assert/strict';
import { test } from 'node:test';
import { board } from '../support-js/board.mjs';
import { collect, openTrace, RulesError } from '../support-js/installed.mjs';
import { asParsed, ctfJson, inSnakeCase } from '../support-js/programs.mjs';
import { writeFolder } from '../support-js/traces.mjs';

const RULES = `[[fault]]\nwhen = 'level < -100'\ndetail = 'at the level {level}'`;

test('a diagnosis is that of ctf diagnose', async () => {
  const [folder, rules] = [writeFolder(board()), writeFolder({ 'rules.toml': RULES })];
  const trace = await openTrace(folder);
  const late = (await trace.diagnose()).findings.map(({ kind, object }) => [kind, object]);
  assert.deepEqual(late, [['late-period', 'fft_exit']]);
  const diagnosis = await trace.diagnose({ rules: RULES });
  const { thread, beginNs } = diagnosis.findings.find(({ kind }) => kind === 'fault');
  assert.deepEqual([thread, beginNs], ['dsp (0x100)', 50_061_060_000n]);
  assert.deepEqual(
    inSnakeCase(asParsed(diagnosis)),
    ctfJson('diagnose', folder, '--rules', `${rules}/rules.toml`),
  );
  await assert.rejects(trace.diagnose({ rules: '[[fault]]' }), RulesError);
});

test('an explanation is that of ctf why', async () => {
  const folder = writeFolder(board());
  const trace = await openTrace(folder);
  for (const [options, durationNs] of [
    [{ worst: 'fft', end: '+90ms' }, 400_000],
    // The last transform never ends.
    [{ worst: 'fft' }, 450_000],
    [{ thread: 'dsp', begin: '+10ms', end: '+20ms' }, 10_000_000],
  ]) {
    const why = await trace.why(options);
    const words = Object.entries(options).flatMap(([name, value]) => [`--${name}`, value]);
    assert.equal(why.durationNs, durationNs);
    assert.deepEqual(inSnakeCase(asParsed(why)), ctfJson('why', folder, ...words));
  }
  await assert.rejects(trace.why({ thread: 'dps' }), { name: 'RangeError', message: /`dsp`\?/ });
  await assert.rejects(trace.why({}), TypeError);
  await assert.rejects(trace.why({ thread: 'dsp', worst: 'fft' }), TypeError);
});

test('a filter takes the thread that runs', async () => {
  const trace = await openTrace(board());
  const count = async (filter) => (await collect(trace.events({ filter }))).length;
  assert.equal(await count('name == adc and $thread == dsp'), 100);
  assert.equal(await count('name == adc and $thread == idle'), 0);
  assert.equal(await count('thread_id == idle'), 100);
});
