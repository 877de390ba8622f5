// A trace with several streams and classes, and fields of every storage.

import { integer, text } from './traces.mjs';

const metadata = (rare) => `/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 32; } := u32;
typealias integer { size = 64; map = clock.main.value; } := time;
trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };
env { board = "rev C"; };
clock { name = main; freq = 3000000; offset_s = 1700000000; };
stream {
  packet.context := struct { u32 packet_size; time timestamp_begin; time timestamp_end; u8 cpu; };
  event.header := struct { u8 id; time timestamp; };
  event.context := struct { integer { size = 16; signed = true; } task; };
};
event { id = 0; name = sample; fields := struct {
  integer { size = 40; signed = true; } level;
  integer { size = 64; } total;
  enum : u8 { IDLE, BUSY } state;
  struct { floating_point { exp_dig = 8; mant_dig = 24; } gain; } ___proto__;
}; };
event { id = 1; name = frame; fields := struct { u8 length; u32 words[length]; string note; }; };
event { id = 2; name = rare; fields := struct { enum : u8 { small, word } tag; ${rare} }; };`;

function body(count) {
  if (count % 97 === 0) return [2, integer(0, 1), integer(count, 1)];
  if (count % 3 === 0) {
    const words = Array.from({ length: count % 7 }, (_, index) => integer(count + index, 4));
    return [1, integer(words.length, 1), ...words, text('é'.repeat(count % 41))];
  }
  return [
    0,
    integer(-count, 5),
    integer(2n ** 63n + BigInt(count), 8),
    integer(count % 2, 1),
    integer(0x3f800000 + count, 4),
  ];
}

/** The streams take turns in runs of uneven length, and neighbours often share a time. */
export function mixed(count, { streams = 3, hasVariant = false } = {}) {
  const rare = hasVariant ? 'variant <tag> { u8 small; string word; } what;' : 'u8 what;';
  const events = Array.from({ length: streams }, () => []);
  for (let number = 0; number < count; number++) {
    const [time, [id, ...fields]] = [number >> 1, body(number)];
    const bytes = Buffer.concat([integer(id, 1), integer(time, 8), integer(-number, 2), ...fields]);
    events[Math.floor(number ** 1.2 / 9) % streams].push({ time, bytes });
  }
  const files = { metadata: metadata(rare) };
  for (const [stream, its] of events.entries()) {
    const packets = [];
    for (let first = 0; first < its.length; first += 50) {
      const inside = its.slice(first, first + 50);
      const content = Buffer.concat(inside.map(({ bytes }) => bytes));
      packets.push(integer(0xc1fc1fc1, 4), integer(8 * (25 + content.length), 4));
      packets.push(
        integer(inside[0].time, 8),
        integer(inside.at(-1).time, 8),
        integer(stream + first, 1),
        content,
      );
    }
    files[`s${String(stream).padStart(3, '0')}`] = Buffer.concat(packets);
  }
  return files;
}
