// The trace of a small RTOS, whose every figure is known. Times are in microseconds.

import { integer, text } from './traces.mjs';

const METADATA = `/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 32; base = hex; } := address;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = core; freq = 2000000; offset_s = 50; };
stream { event.header := struct { u8 id; integer { size = 32; map = clock.core.value; } timestamp; }; };
struct thread { address thread_id; string name; };
event { id = 0; name = thread_switched_in; fields := struct thread; };
event { id = 1; name = isr_enter; fields := struct { u8 irq; }; };
event { id = 2; name = isr_exit; };
event { id = 3; name = fft_enter; };
event { id = 4; name = fft_exit; };
event { id = 5; name = adc; fields := struct {
  integer { size = 3; } channel;
  integer { size = 13; signed = true; } level;
  enum : u8 { OFF, ON } power;
}; };`;

export const PERIODS = 100;
export const PERIOD = 1000;
/** In this period the transform takes 400 rather than 100 and a little, and the level spikes. */
export const ODD_PERIOD = 61;
export const EVENTS_PER_PERIOD = 7;

/** The last transform never ends. */
export function board(periods = PERIODS) {
  const parts = [];
  for (let period = 0; period < periods; period++) {
    const isOdd = period === ODD_PERIOD;
    const add = (time, id, ...fields) =>
      parts.push(integer(id, 1), integer(2 * (period * PERIOD + time), 4), ...fields);
    add(0, 1, integer(5, 1));
    add(20, 2);
    add(50, 0, integer(0x100, 4), text('dsp'));
    add(
      60,
      5,
      integer((isOdd ? -4000 : period % 10) * 8 + (period % 2), 2),
      integer(Number(period >= 50), 1),
    );
    add(100, 3);
    if (period < periods - 1) add(isOdd ? 500 : 200 + (period % 5), 4);
    add(550, 0, integer(0x200, 4), text('idle'));
  }
  return { metadata: METADATA, stream: Buffer.concat(parts) };
}
