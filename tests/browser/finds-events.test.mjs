import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { integer, oneEvent, ROOT, writeFolder } from '../support-js/traces.mjs';

const VALUES = [1n, 2n ** 64n - 1n];
const trace = writeFolder(oneEvent('u64 n;', ...VALUES.map((value) => integer(value, 8))));

function compareWith(values) {
  const line = (value) => `{"stream":"stream","id":0,"name":"sample","payload":{"n":${value}}}\n`;
  const expected = join(writeFolder({ lines: values.map(line).join('') }), 'lines');
  const script = join(ROOT, 'tests/browser/finds-events.mjs');
  const { status, stderr } = spawnSync(process.execPath, [script, trace, expected]);
  return `${status} ${stderr}`;
}

test('the comparison passes on the same events, and fails on any other', () => {
  assert.equal(compareWith(VALUES), '0 ');
  assert.match(compareWith([1n]), /^1 error: the page has 2 events/);
  assert.match(compareWith([1n, 2n ** 64n - 2n]), /^1 error: event 2 has payload/);
});
