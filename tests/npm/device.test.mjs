import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  collect,
  createDecoder,
  createDecoderStream,
  readAll,
  TraceError,
} from '../support-js/installed.mjs';
import {
  BAD_METADATA,
  TICK_METADATA as metadata,
  PACKET_BYTES,
  tickStream,
} from '../support-js/traces.mjs';

const STREAM = tickStream(5);
const packet = (number) => STREAM.subarray(number * PACKET_BYTES, (number + 1) * PACKET_BYTES);
const fields = (events) =>
  events.map(({ timeNs, name, packetContext, payload }) => [timeNs, name, packetContext, payload]);
const EXPECTED = fields((await readAll({ metadata, stream: STREAM })).events);

function* pieces(bytes, size) {
  for (let start = 0; start < bytes.length; start += size)
    yield bytes.subarray(start, start + size);
}

async function decode(bytes, size, options) {
  const decoder = await createDecoder({ metadata, ...options });
  return [...[...pieces(bytes, size)].flatMap((piece) => decoder.push(piece)), ...decoder.end()];
}

test('pieces of any size give the events of the file', async () => {
  for (const size of [1, 61, STREAM.length])
    assert.deepEqual(fields(await decode(STREAM, size)), EXPECTED);
});

test('text between packets costs no event, and is reported', async () => {
  const noisy = Buffer.concat([
    packet(0),
    Buffer.from('booting…\r\n'),
    STREAM.subarray(PACKET_BYTES),
  ]);
  const problems = [];
  const events = await decode(noisy, 100, {
    name: 'uart',
    onProblem: (problem) => problems.push(problem),
  });
  assert.deepEqual([fields(events), events[0].trace], [EXPECTED, 'uart']);
  assert.deepEqual(
    problems.map(({ file, offset, losses }) => [file, offset, losses.skippedBytes]),
    [['uart', PACKET_BYTES, 12n]],
  );
});

test('a framing is taken off', async () => {
  const escapes = { 192: [0xdb, 0xdc], 219: [0xdb, 0xdd] };
  const frame = (number) => [...[...packet(number)].flatMap((byte) => escapes[byte] ?? byte), 0xc0];
  const framed = Uint8Array.from([0, 1, 2, 3, 4].flatMap(frame));
  assert.deepEqual(fields(await decode(framed, 50, { framing: 'slip' })), EXPECTED);
  await assert.rejects(createDecoder({ metadata, framing: 'hdlc' }), /slip/);
});

test('a stream gives a packet after a silence, and all at the end', async () => {
  const { writable, readable } = createDecoderStream({ metadata });
  const [writer, events] = [writable.getWriter(), readable[Symbol.asyncIterator]()];
  const [, first] = await Promise.all([writer.write(packet(0)), events.next()]);
  const rest = collect(events);
  await writer.write(STREAM.subarray(PACKET_BYTES));
  await writer.close();
  assert.deepEqual(fields([first.value, ...(await rest)]), EXPECTED);
});

test('bad metadata is an error with its line', async () => {
  const options = { metadata: BAD_METADATA.metadata };
  await assert.rejects(
    createDecoder(options),
    (error) => error instanceof TraceError && error.line === 7,
  );
  await assert.rejects(collect(createDecoderStream(options).readable), TraceError);
});

test('an ended decoder takes no more', async () => {
  const decoder = await createDecoder({ metadata });
  assert.throws(() => decoder.push('text'), TypeError);
  assert.deepEqual(decoder.end(), []);
  assert.throws(() => decoder.push(STREAM), /the decoder is closed/);
});
