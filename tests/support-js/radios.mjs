// Two boards that exchange messages, whose true times are known. Times are in microseconds.

import { integer } from './traces.mjs';

const METADATA = `/* CTF 1.8 */
trace { major = 1; minor = 8; byte_order = le; };
clock { name = core; freq = 1000000; };
stream { event.header := struct {
  integer { size = 8; } id; integer { size = BITS; map = clock.core.value; } timestamp;
}; };
struct message { integer { size = 32; } key; integer { size = 32; } truth; };
event { id = 0; name = send; fields := struct message; };
event { id = 1; name = receive; fields := struct message; };`;

export const MESSAGE_RULES = `[[span]]
name = 'message'
begin = 'name == send'
end = 'name == receive'
match = 'key'`;
export const MESSAGES = 400;
/** The host's date when the true time is zero, in nanoseconds. */
export const DATE_NS = 1_790_000_000_000_000_000n;

function eventOf(id, cycles, clockBytes, key, truth) {
  return [integer(id, 1), integer(cycles, clockBytes), integer(key, 4), integer(truth, 4)];
}

/** The clock of `a` starts at 3 s. That of `b` starts at 1234 s, and runs 50 ppm too fast. */
export function radios(messages = MESSAGES) {
  const clocks = [(time) => 3e6 + time, (time) => 1234e6 + Math.floor(time * 1.00005)];
  const streams = [[], []];
  for (let key = 0; key < messages; key++) {
    const [from, sent] = [key % 2, key * 100_000];
    const add = (board, id, time) =>
      streams[board].push(...eventOf(id, clocks[board](time), 8, key, time % 2 ** 32));
    add(from, 0, sent);
    add(1 - from, 1, sent + 20 + ((key * 7) % 13));
  }
  const metadata = METADATA.replace('BITS', '64');
  const [a, b] = streams.map((parts) => Buffer.concat(parts));
  return { 'a/metadata': metadata, 'a/stream': a, 'b/metadata': metadata, 'b/stream': b };
}

/** Its clock wraps every 16.8 s, and it is silent for 41 s. Each event takes 500 to arrive. */
export function silentCapture() {
  const [parts, rows] = [[], ['host_ns\tstream\tcycles\toffset\thidden']];
  const [hiddenCycles, firstLate] = [2 * 2 ** 24, 10];
  for (let key = 0; key < 20; key++) {
    const time = (key < firstLate ? key : key + 40) * 1e6;
    const [offset, hidden] = key < firstLate ? [0, 0] : [firstLate * 12, hiddenCycles];
    parts.push(...eventOf(0, time, 3, key, time));
    const host = DATE_NS + BigInt(time + 500) * 1000n;
    rows.push([host, 'stream_0', time - hidden, offset, hidden].join('\t'));
  }
  return {
    metadata: METADATA.replace('BITS', '24'),
    stream_0: Buffer.concat(parts),
    '.hw-bridge/arrivals.tsv': `${rows.join('\n')}\n`,
    '.hw-bridge/report.json': '{ "ending": "closed", "traces": [] }',
  };
}
