import assert from 'node:assert/strict';
import { test } from 'node:test';
import { board } from '../support-js/board.mjs';
import { openTrace } from '../support-js/installed.mjs';
import { asParsed, ctfJson } from '../support-js/programs.mjs';
import { RTOS, writeFolder } from '../support-js/traces.mjs';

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
