// The trace of a kernel that names its tasks once, and counts no losses. Times are in milliseconds.

import { integer, text } from './traces.mjs';

const METADATA = `/* CTF 1.8 */
typealias integer { size = 8; } := u8;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = c; freq = 1000; };
stream { event.header := struct { u8 id; integer { size = 32; map = clock.c.value; } timestamp; }; };
event { id = 1; name = create; fields := struct { u8 task; string title; }; };
event { id = 2; name = resume; fields := struct { u8 task; }; };
event { id = 3; name = pause; fields := struct { u8 task; }; };`;

export const RULES = `[[thread]]
when = 'name == create'
id = "task"
name = "title"
[[thread]]
when = 'name == resume'
id = "task"
switch = "in"
[[thread]]
when = 'name == pause'
id = "task"
switch = "out"`;

/** Two tasks take turns of 10 ms. The tracer drops the events between the times of `dropped`. */
export function scheduler({ turns = 100, dropped: [from, to] = [0, 0] } = {}) {
  const parts = [];
  const add = (id, time, task, ...more) => {
    if (time <= from || time >= to)
      parts.push(integer(id, 1), integer(time, 4), integer(task, 1), ...more);
  };
  add(1, 0, 1, text('motor'));
  add(1, 0, 2, text('radio'));
  for (let turn = 0; turn < turns; turn++) {
    add(2, 10 * turn, 1 + (turn % 2));
    add(3, 10 * turn + 10, 1 + (turn % 2));
  }
  return { metadata: METADATA, stream: Buffer.concat(parts) };
}
