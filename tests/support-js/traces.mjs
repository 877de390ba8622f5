// Small traces for the package's and the page's tests, each as contents by file name.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const RTOS = join(ROOT, 'fixtures/ctf1/rtos');
export const POINTERS = join(ROOT, 'fixtures/ctf1/pointers');
export const POINTERS_ELF = `${POINTERS}.elf`;

const PRELUDE = `/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 32; } := u32;
typealias integer { size = 64; } := u64;
`;

/** Little-endian, in two's complement. */
export function integer(value, bytes) {
  const all = Buffer.allocUnsafe(bytes);
  if (typeof value === 'number' && value === (value | 0)) {
    // Large traces are made of these, and a `bigint` takes many times as long.
    for (let index = 0; index < bytes; index++) all[index] = value >> Math.min(8 * index, 31);
  } else {
    for (let index = 0, rest = BigInt(value); index < bytes; index++, rest >>= 8n)
      all[index] = Number(rest & 255n);
  }
  return all;
}

export function text(value) {
  return Buffer.from(`${value}\0`);
}

/** One event with no header, whose payload is declared by `fields` and made of `parts`. */
export function oneEvent(fields, ...parts) {
  const metadata = `${PRELUDE}trace { major = 1; minor = 8; byte_order = le; };
event { name = sample; fields := struct { ${fields} }; };`;
  return { metadata, stream: Buffer.concat(parts) };
}

export const TICK_METADATA = `${PRELUDE}trace {
  major = 1; minor = 8; byte_order = le;
  packet.header := struct { u32 magic; };
};
clock { name = main; freq = 1000000; offset_s = 1700000000; };
stream {
  packet.context := struct { u32 packet_size; u32 content_size; u32 events_discarded; u32 batch; };
  event.header := struct { integer { size = 64; map = clock.main.value; } timestamp; };
};
event { name = tick; fields := struct { u32 count; }; };`;

export const TICKS_PER_PACKET = 100;
const HEAD_BYTES = 20;
const TICK_BYTES = 12;
export const PACKET_BYTES = HEAD_BYTES + TICKS_PER_PACKET * TICK_BYTES;

/** A stream of `tick` events. Each one's count is also its time in microseconds. */
export function tickStream(packets, { first = 0, step = 1, discarded = () => 0 } = {}) {
  const bytes = Buffer.alloc(packets * PACKET_BYTES);
  let [offset, count] = [0, first];
  for (let packet = 0; packet < packets; packet++) {
    const head = [0xc1fc1fc1, PACKET_BYTES * 8, PACKET_BYTES * 8, discarded(packet), packet];
    for (const word of head) offset = bytes.writeUInt32LE(word, offset);
    for (let tick = 0; tick < TICKS_PER_PACKET; tick++, count += step) {
      for (const word of [count, 0, count]) offset = bytes.writeUInt32LE(word, offset);
    }
  }
  return bytes;
}

/** Ticks from 0, which take turns between two streams. */
export function ticks(packetsPerStream) {
  return {
    metadata: TICK_METADATA,
    even: tickStream(packetsPerStream, { step: 2 }),
    odd: tickStream(packetsPerStream, { first: 1, step: 2 }),
  };
}

/** Four packets, of which the second has lost its magic number. The last reports 7 lost events. */
export function damagedTicks() {
  const stream = tickStream(4, { discarded: (packet) => (packet === 3 ? 7 : 0) });
  return { metadata: TICK_METADATA, stream: stream.fill(0x55, PACKET_BYTES, PACKET_BYTES + 4) };
}

/** It has an undeclared type at line 7, column 29. */
export const BAD_METADATA = {
  metadata: TICK_METADATA.replace('u32 magic', 'u17 magic'),
  stream: tickStream(1),
};

/** A flag of V8, which leaves WebAssembly 24 MiB. */
export const SMALL_MEMORY = '--wasm-max-mem-pages=384';

/** Valid traces that need more than that. */
export function hungry() {
  const filler = Buffer.alloc(25 << 20, ' ');
  return {
    inOpening: { metadata: Buffer.concat([Buffer.from(TICK_METADATA), filler]), stream: '' },
    inReading: oneEvent('u8 first; string note;', integer(0, 1), filler, text('')),
  };
}

const scratch = mkdtempSync(join(tmpdir(), 'ctf-wasm-test-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** Writes the files in a new folder, which lasts as long as the process. Returns its path. */
export function writeFolder(files, name = 'trace') {
  const folder = join(mkdtempSync(join(scratch, 'case-')), name);
  mkdirSync(folder);
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents);
  }
  return folder;
}

/** Writes loose files, and gives their paths. */
export function writeLoose(files) {
  const folder = writeFolder(files);
  return Object.keys(files).map((name) => join(folder, name));
}
