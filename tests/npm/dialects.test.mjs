import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openTrace, readAll } from '../support-js/installed.mjs';
import { ROOT } from '../support-js/traces.mjs';

const fixture = (name) => join(ROOT, 'fixtures', name);

async function payloads(name, options) {
  const { events, problems } = await readAll(fixture(name), options);
  assert.deepEqual(problems, []);
  return events.map((event) => event.payload);
}

test('the classes of CTF 2', async () => {
  assert.deepEqual(await payloads('ctf2/sensors'), [
    {
      pins: 192,
      flags: { value: 5, labels: ['READY', 'FAULT'] },
      has_serial: true,
      serial: Uint8Array.of(0xbe, 0xef),
    },
    { pins: 1, flags: { value: 0, labels: [] }, has_serial: false, serial: null },
    { levels: [1.5, -5], drift: -200n, size: 4, label: { unit: '°C', icon: '🌡' } },
  ]);
});

test('the types of the proposal', async () => {
  assert.deepEqual(await payloads('prop/sensors'), [
    { mode: { value: -1n, labels: ['off'] }, detail: null, armed: false, pins: 255n },
    { mode: { value: 300n, labels: ['on'] }, detail: 'ok', armed: true, pins: 5n },
    { raw: { word: 0x3e00, half: 1.5 }, size: 2n, note: 'hi' },
  ]);
});

test('compressed and encrypted packets of the draft', async () => {
  const key = readFileSync(fixture('draft/sealed.key'), 'utf8');
  const expected = Array.from({ length: 18 }, (_, index) => ({ value: 1000 + index }));
  assert.deepEqual(await payloads('draft/sealed', { key }), expected);
});

test('a wrong dialect or key is refused', async () => {
  const open = (options) => openTrace(fixture('ctf2/sensors'), options);
  await assert.rejects(open({ dialect: 'ctf1' }), { name: 'TraceError' });
  await assert.rejects(open({ dialect: 'ctf3' }), { name: 'TypeError', message: /ctf2/ });
  await assert.rejects(open({ key: 'secret' }), { name: 'TypeError', message: /AES key/ });
});
