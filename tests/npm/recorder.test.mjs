import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { collect, openTrace } from '../support-js/installed.mjs';
import { ctfJson } from '../support-js/programs.mjs';
import { logLines, ringDump, skip } from '../support-js/recorder.mjs';
import { POINTERS_ELF } from '../support-js/traces.mjs';

test('a dump of memory opens with its ELF file, as it does in ctf', { skip }, async () => {
  const { elf, raw } = ringDump();
  const { events } = ctfJson('stats', raw, '--elf', elf);
  assert.ok(events > 500);
  for (const metadata of [elf, readFileSync(elf)]) {
    const trace = await openTrace(raw, { metadata });
    assert.equal((await collect(trace.events())).length, events);
    assert.deepEqual(trace.problems, []);
  }
  await assert.rejects(openTrace(raw, { metadata: POINTERS_ELF }), /ELF file has no metadata/);
});

test('a log line has its message, and no other event has one', { skip }, async () => {
  const { elf, raw } = logLines();
  const [boot, first, second] = await collect((await openTrace(raw, { metadata: elf })).events());
  assert.ok(!('message' in boot));
  assert.match(first.message, /^no arguments, 100% "plain" .* é /);
  assert.equal(second.toJSON().message, '-7 4000000000 beef 010 z');
  assert.equal(second.payload.arg0, -7);
});
