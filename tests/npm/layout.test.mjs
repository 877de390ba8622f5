import assert from 'node:assert/strict';
import { test } from 'node:test';
import { board } from './board.mjs';
import { openTrace } from './installed.mjs';
import { asParsed, ctfJson } from './programs.mjs';
import { RTOS, writeFolder } from './traces.mjs';

test('a layout is that of ctf metadata --layout', async () => {
  const folder = writeFolder(board());
  const trace = await openTrace([RTOS, folder]);
  for (const path of [RTOS, folder]) {
    const layout = asParsed(trace.layout(path));
    assert.deepEqual(layout, ctfJson('metadata', path, '--layout'));
  }
  const level = trace
    .layout(folder)
    .at(-1)
    .fields.find(({ name }) => name === 'level');
  assert.deepEqual([level.offset, level.size.max], [{ min: 43n, max: 43n }, 13n]);
  assert.throws(() => trace.layout('nowhere'), RangeError);
});
