// Traces with the events that the released examples speak of, and `ctf` run among them.

import assert from 'node:assert/strict';
import { start } from '../manual/simulated-link.mjs';

/** JSON CTF. `classes` has the fields of each name, and an event is `[microseconds, name, payload]`. */
export function traceOf(classes, events) {
  const names = Object.keys(classes);
  const declared = names.map(
    (name, id) => `event { id = ${id}; name = ${name}; fields := struct { ${classes[name]} }; };`,
  );
  const metadata = `/* CTF 1.8 */
typealias integer { size = 32; } := u32;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = core; freq = 1000000; };
stream { event.header := struct { u32 id; integer { size = 64; map = clock.core.value; } timestamp; }; };
${declared.join('\n')}`;
  const written = events.map(([timestamp, name, payload]) => ({
    header: { id: names.indexOf(name), timestamp },
    payload,
  }));
  return JSON.stringify({ metadata, packets: [{ events: written }] });
}

/** Runs a line of the shell, which must succeed. Gives its `out` and `err`. */
export async function run(context, cwd, line) {
  const program = start(context, cwd, line);
  assert.equal(await program.status, 0, `${line}\n${program.out}${program.err}`);
  return program;
}
