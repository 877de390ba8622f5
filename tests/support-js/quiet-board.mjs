// A board that sends two bursts of events, whose 24-bit clock wraps about every two seconds.

import { integer } from './traces.mjs';

export const METADATA = `/* CTF 1.8 */
trace { major = 1; minor = 8; byte_order = le; };
clock { name = core; freq = 8000000; };
stream { event.header := struct {
  integer { size = 8; } id; integer { size = 24; map = clock.core.value; } timestamp;
}; };
event { id = 7; name = sample; fields := struct { integer { size = 32; } count; }; };`;

export const BURST_EVENTS = 51;
/** From the start of the first burst to that of the second, which their timestamps put at 503. */
export const PAUSE_MS = 2600;
/** From the first event to the last, with the wrap and without. */
export const [TRUE_LENGTH_NS, STAMPED_LENGTH_NS] = [2_650_000_000n, 552_848_000n];

export const BURSTS = [0, PAUSE_MS].map((start) =>
  Buffer.concat(
    Array.from({ length: BURST_EVENTS }, (_, count) =>
      Buffer.concat([integer(7, 1), integer((start + count) * 8000, 3), integer(count, 4)]),
    ),
  ),
);
