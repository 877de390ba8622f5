import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { collect, openTrace, queriesOf } from '../support-js/installed.mjs';
import { POINTERS, POINTERS_ELF, RTOS, ticks } from '../support-js/traces.mjs';

const ELF = readFileSync(POINTERS_ELF);

async function payloads(trace) {
  return (await queriesOf(trace).read({}, 100)).map((row) => row.payload[0]?.[1]);
}

test('an ELF file names threads, spans and rows, and events keep their numbers', async () => {
  const trace = await openTrace(POINTERS);
  const events = await collect(trace.events());
  assert.deepEqual(await trace.nameAddresses(POINTERS_ELF), [
    { file: POINTERS_ELF, warning: undefined },
  ]);
  const assertions = ['max(call[main]) == 10us', 'max(semaphore_take[data_ready]) == 51us'];
  const statistics = await trace.statistics({ assertions });
  assert.deepEqual(
    statistics.assertions.map(({ outcome }) => outcome),
    ['passed', 'passed'],
  );
  assert.equal(statistics.threads[1].name, 'sensor_thread (536870912)');
  assert.deepEqual((await payloads(trace)).slice(1, 5), [
    'main (0x201)',
    'sensor::Filter::step(int) (0x301)',
    '516',
    '536871940',
  ]);
  assert.deepEqual(
    [0x411, 0x9001n].map((address) => trace.nameAt(address)),
    ['radio::send+0x10', undefined],
  );
  assert.deepEqual(await collect(trace.events()), events);
  await trace.nameAddresses([]);
  assert.deepEqual([(await payloads(trace))[1], trace.nameAt(0x201)], ['0x201', undefined]);
});

test('names keep the index, and may come while it is built', async () => {
  const files = ticks(3000);
  const trace = await openTrace(files);
  const [{ events }] = await Promise.all([trace.summary(), trace.nameAddresses(ELF)]);
  assert.equal(events, 600_000);
  await trace.nameAddresses([]);
  assert.ok(queriesOf(trace).isIndexed);
});

test('of a huge ELF file, only the symbols are read', async () => {
  let bytes = 0;
  const read = (offset, length) => {
    bytes += length;
    return ELF.subarray(offset, offset + length);
  };
  const trace = await openTrace(POINTERS);
  await trace.nameAddresses({ size: 2 ** 33, read });
  assert.ok(trace.nameAt(0x201) === 'main' && bytes < 2 * ELF.length, `${bytes} bytes`);
});

test('a program can be for one trace, and have a base', async () => {
  const trace = await openTrace([POINTERS, RTOS]);
  await trace.nameAddresses([{ elf: ELF, trace: 'pointers', base: 0x100 }]);
  assert.deepEqual(
    [POINTERS, RTOS].map((path) => trace.nameAt(0x301, path)),
    ['main', undefined],
  );
  await assert.rejects(trace.nameAddresses({ elf: ELF, trace: 'pointer' }), {
    name: 'RangeError',
    message: /no trace at `pointer`/,
  });
  await assert.rejects(trace.nameAddresses({ elf: ELF, base: -1 }), RangeError);
  await assert.rejects(trace.nameAddresses({ file: ELF }), TypeError);
});

test('a file that names nothing says so', async () => {
  const trace = await openTrace(ticks(1));
  const [{ warning }] = await trace.nameAddresses(new File([ELF], 'app.elf'));
  assert.match(warning, /^no address in the trace matches any of its 7 symbols/);
  assert.deepEqual(
    trace.problems.map(({ severity, file, message }) => [severity, file, message]),
    [['warning', 'app.elf', warning]],
  );
});

test('a file of no use is refused, and the names stay as they were', async () => {
  const trace = await openTrace(POINTERS);
  await trace.nameAddresses(ELF);
  for (const [elf, message] of [
    [new File([':020000040800F2\n'], 'app.hex'), /^app.hex: this is not an ELF file/],
    [new Uint8Array(), /not an ELF file/],
    [ELF.subarray(0, 250), /^program: this ELF file is damaged or cut short/],
    [{ size: ELF.length, read: () => new Uint8Array(3) }, /its size changed/],
    [
      { size: ELF.length, read: () => Promise.reject(new Error('unplugged')) },
      /cannot be read: unplugged/,
    ],
    [POINTERS, /this is a folder, not an ELF file/],
    [`${POINTERS}.axf`, /pointers.axf: cannot be read/],
  ]) {
    await assert.rejects(trace.nameAddresses(elf), { name: 'TraceError', message });
  }
  assert.equal(trace.nameAt(0x201), 'main');
});
