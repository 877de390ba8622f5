// The trace of a small kernel with one priority inversion, and its rules. Times are in microseconds.

import { integer, text, writeFolder } from './traces.mjs';

const NAMES =
  'run ready sleep block take give rank send full receive alloc isr_enter isr_exit'.split(' ');

const METADATA = `/* CTF 1.8 */
trace { major = 1; minor = 8; byte_order = le; };
clock { name = core; freq = 1000000; offset_s = 7; };
stream { event.header := struct { integer { size = 8; } id; integer { size = 32; map = clock.core.value; } timestamp; }; };
${NAMES.map((name, id) => `event { id = ${id}; name = ${name}; fields := struct { string what; integer { size = 32; } irq; }; };`).join('\n')}`;

export const RULES = `thread = [
  { when = 'name == run', id = "what", switch = "in" },
  { when = 'name == run and what == "idle"', id = "what", idle = true },
  { when = 'name == rank', id = "what", priority = "irq" },
  { when = 'name == ready', id = "what", state = "ready" },
  { when = 'name == sleep', state = "sleeping" },
  { when = 'name == block', state = "waits for {what}", object = "what" },
]
object = [
  { kind = "lock", id = "what", take = 'name == take', give = 'name == give' },
  { kind = "queue", id = "what", send = 'name == send', receive = 'name == receive', full = 'name == full', depth = "irq" },
]
heap = [{ allocate = 'name == alloc', free = 'name == alloc and irq == 0', address = "irq", size = "irq" }]
`;

export const ROUND = 10_000;
export const ODD_ROUND = 20;

/** `radio` waits for `spi`, which `logger` holds: for 300, and in the odd round for 5,300 while `crunch` runs. */
export function kernel(rounds = 40) {
  const parts = [];
  let start = 0;
  const add = (time, name, what = '', number = 0) =>
    parts.push(
      integer(NAMES.indexOf(name), 1),
      integer(start + time, 4),
      text(what),
      integer(number, 4),
    );
  for (const [name, rank] of Object.entries({ logger: 1, crunch: 2, radio: 3 }))
    add(0, 'rank', name, rank);
  add(0, 'alloc', '', 64);
  add(0, 'run', 'idle');
  for (let round = 0; round < rounds; round++, start += ROUND) {
    const late = round === ODD_ROUND ? 5000 : 0;
    add(100, 'isr_enter', '', 5);
    add(105, 'ready', 'logger');
    add(106, 'send', 'samples', 1);
    add(110, 'isr_exit', '', 5);
    add(120, 'run', 'logger');
    add(130, 'receive', 'samples', 0);
    add(200, 'take', 'spi');
    add(300, 'isr_enter', '', 6);
    add(305, 'ready', 'radio');
    add(310, 'isr_exit', '', 6);
    add(320, 'run', 'radio');
    add(400, 'block', 'spi');
    add(400, 'run', 'logger');
    if (round === 3) add(410, 'rank', 'logger', 3);
    if (late) {
      add(500, 'ready', 'crunch');
      add(500, 'run', 'crunch');
      add(500 + late, 'sleep');
      add(500 + late, 'run', 'logger');
    }
    if (round === 3) add(690, 'rank', 'logger', 1);
    add(695 + late, 'give', 'spi');
    add(695 + late, 'ready', 'radio');
    add(700 + late, 'run', 'radio');
    add(700 + late, 'take', 'spi');
    add(800 + late, 'give', 'spi');
    add(900 + late, 'sleep');
    add(900 + late, 'run', 'logger');
    add(1000 + late, 'sleep');
    add(1000 + late, 'run', 'idle');
  }
  return { metadata: METADATA, stream: Buffer.concat(parts) };
}

/** The folder, and the file of rules. */
export function writeKernel(rounds) {
  return [writeFolder(kernel(rounds)), `${writeFolder({ 'rules.toml': RULES })}/rules.toml`];
}
