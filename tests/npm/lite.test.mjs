import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { createDecoder, lite, PROJECT } from '../support-js/installed.mjs';
import { BAD_METADATA, ROOT, TICK_METADATA, tickStream } from '../support-js/traces.mjs';

const MOST_GZIPPED_BYTES = 300_000;

const fixture = (...path) => readFileSync(join(ROOT, 'fixtures', ...path));

async function decode(create, metadata, bytes, options) {
  const problems = [];
  const onProblem = (problem) => problems.push(problem.message);
  const decoder = await create({ metadata, onProblem, ...options });
  const events = [...decoder.push(bytes), ...decoder.end()].map((event) => event.toJSON());
  return { events, problems };
}

test('its module is small', (context) => {
  const module = readFileSync(join(PROJECT, 'node_modules/ctf-wasm/dist/package/ctf-lite.wasm'));
  const { length } = gzipSync(module, { level: 9 });
  context.diagnostic(`${length} bytes gzipped`);
  assert.ok(length <= MOST_GZIPPED_BYTES, `${length} bytes`);
});

test('it decodes each dialect as the whole package does', async () => {
  const streams = [
    ['ctf1/rtos', 'stream_0_1'],
    ['ctf2/sensors', 'stream'],
    ['prop/sensors', 'stream'],
    ['draft/bit-fields', 'stream'],
  ];
  for (const [trace, stream] of streams) {
    const input = [fixture(trace, 'metadata'), fixture(trace, stream)];
    const whole = await decode(createDecoder, ...input);
    assert.ok(whole.events.length > 0, trace);
    assert.deepEqual(await decode(lite.createDecoder, ...input), whole);
  }
});

test('it keeps what is intact, and tells of the same damage', async () => {
  const damaged = Buffer.concat([tickStream(3).subarray(0, 2000), tickStream(2, { first: 300 })]);
  const whole = await decode(createDecoder, TICK_METADATA, damaged);
  assert.ok(whole.events.length >= 300 && whole.problems.length > 0);
  assert.deepEqual(await decode(lite.createDecoder, TICK_METADATA, damaged), whole);
  await assert.rejects(lite.createDecoder({ metadata: BAD_METADATA.metadata }), lite.TraceError);
});

test('it checks a CRC-32, and names the schemes that it lacks', async () => {
  const input = ['metadata', 'stream'].map((name) => fixture('draft/sealed', name));
  const { events, problems } = await decode(lite.createDecoder, ...input);
  const values = events.map((event) => event.payload.value);
  assert.deepEqual(values, [1000, 1001, 1002, 1006, 1007, 1008]);
  assert.match(problems.join('\n'), /scheme \d, which this lite decoder lacks/);
  assert.doesNotMatch(problems.join('\n'), /does not match/);
});

test('it can be required', () => {
  const script = `require('ctf-wasm/lite').createDecoder().then((it) => console.log(it.end()))`;
  const options = { cwd: PROJECT, encoding: 'utf8' };
  assert.equal(execFileSync(process.execPath, ['-e', script], options), '[]\n');
});
