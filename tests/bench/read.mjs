// Reads a trace with the npm package: `node read.mjs MODE TRACE [EVENTS]`.

import assert from 'node:assert/strict';
import { openSync, readFileSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { openTrace } from 'ctf-wasm';

const [mode, path, limit = Infinity] = process.argv.slice(2);
const most = Number(limit);

/** The low bits of each integer, the length of each string, and one for each positive float. */
function weigh(value) {
  if (typeof value === 'number') return Number.isInteger(value) ? value & 0xff : Number(value > 0);
  if (typeof value === 'bigint') return Number(BigInt.asUintN(8, value));
  if (typeof value === 'string') return value.length;
  if (value === undefined) return 0;
  if (value.labels) return weigh(value.value);
  let sum = 0;
  if (Array.isArray(value)) for (const element of value) sum += weigh(element);
  else for (const name in value) sum += weigh(value[name]);
  return sum;
}

/** Prints the time that `read` takes after Node has started, which includes loading the decoder. */
async function timed(read) {
  const started = performance.now();
  const [count, sum] = await read(await openTrace(path));
  console.log(`${count} events, sum ${sum}, in ${(performance.now() - started) / 1000} s`);
}

const weighEvent = (event) =>
  weigh(event.streamContext) + weigh(event.eventContext) + weigh(event.payload);

const events = () =>
  timed(async (trace) => {
    let [count, sum] = [0, 0];
    for await (const event of trace.events()) {
      sum += weighEvent(event);
      if (++count >= most) break;
    }
    return [count, sum];
  });

const batches = () =>
  timed(async (trace) => {
    let [count, sum] = [0, 0];
    for await (const batch of trace.batches()) {
      for (const event of batch) sum += weighEvent(event);
      count += batch.length;
    }
    return [count, sum];
  });

const columns = () =>
  timed(async (trace) => [
    (await trace.columns()).reduce((sum, table) => sum + table.length, 0),
    0,
  ]);

async function index() {
  const { indexBytes, streams } = await (await openTrace(path)).summary();
  const bytes = streams.reduce((sum, stream) => sum + stream.bytes, 0);
  console.log(JSON.stringify({ indexBytes, bytes }));
}

/** The trace's one stream, repeated until it is over 4 GiB. */
async function huge() {
  const [file, { size }] = [openSync(join(path, 'stream')), statSync(join(path, 'stream'))];
  const copies = Math.ceil(2 ** 32 / size) + 1;
  function read(offset, length) {
    const bytes = Buffer.allocUnsafeSlow(length);
    for (let at = 0; at < length; )
      at += readSync(file, bytes, at, length - at, (offset + at) % size);
    return bytes;
  }
  const metadata = readFileSync(join(path, 'metadata'));
  const [once, repeated] = await Promise.all(
    [path, { metadata, stream: { size: size * copies, read } }].map((source) => openTrace(source)),
  );
  const { events } = await repeated.summary();
  assert.equal(events, (await once.count()).events * copies);
  const [expected, found] = [await once.at(-1), await repeated.at(-1)];
  assert.deepEqual([found.timeNs, found.payload], [expected.timeNs, expected.payload]);
  console.log(
    `WebAssembly indexed ${events} events in one stream of ${((size * copies) / 2 ** 30).toFixed(1)} GiB, and found the last`,
  );
}

await { events, batches, columns, index, huge }[mode]();
