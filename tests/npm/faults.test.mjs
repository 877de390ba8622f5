// Real faults inside WebAssembly.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { createDecoder, openTrace, readAll } from '../support-js/installed.mjs';
import {
  hungry,
  integer,
  TICK_METADATA as metadata,
  oneEvent,
  SMALL_MEMORY,
  tickStream,
  ticks,
} from '../support-js/traces.mjs';

setFlagsFromString(SMALL_MEMORY);

const FAULT = { name: 'RuntimeError', message: /ran out of memory or met a bug.*opened again/ };

test('running out of memory ends the open traces, and the next one opens', async () => {
  const { inOpening, inReading } = hungry();
  for (const exhaust of [() => openTrace(inOpening), () => readAll(inReading)]) {
    const bystander = await openTrace(ticks(1));
    await assert.rejects(exhaust(), FAULT);
    assert.equal((await readAll(ticks(1))).events.length, 200);
    await assert.rejects(bystander.count(), FAULT);
    bystander.close();
  }
});

/** Calls `act` with ever more room on the stack, until it throws something else than an overflow. */
function atEndOfStack(act) {
  function descend() {
    try {
      descend();
    } catch (cause) {
      if (!(cause instanceof RangeError)) throw cause;
      act();
    }
  }
  // Compiling it would take more of the stack than running it.
  act();
  descend();
}

test('a stack overflow ends the open decoders too, and the next one works', async () => {
  const nested = `${'struct { '.repeat(40)}u8 core;${' } layer;'.repeat(40)}`;
  const trace = await openTrace(oneEvent(nested, integer(1, 1)));
  const decoder = await createDecoder({ metadata });
  assert.throws(() => atEndOfStack(() => trace.layout()), FAULT);
  assert.throws(() => decoder.push(tickStream(1)), FAULT);
  decoder.close();
  const next = await createDecoder({ metadata });
  assert.equal([...next.push(tickStream(1)), ...next.end()].length, 100);
});
