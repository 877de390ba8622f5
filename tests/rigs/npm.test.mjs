// The installed package against `ctf print`, on the shared cases of every dialect.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertTables } from '../support-js/columns.mjs';
import { collect, openTrace } from '../support-js/installed.mjs';

const CASES = join(process.env.SHARED, 'cases/dialects');
const NAMES = {
  timeNs: 'time_ns',
  packetContext: 'packet_context',
  streamContext: 'stream_context',
  eventContext: 'event_context',
};

/** Numbers become their digits, since `JSON.parse` would round the wide ones. */
function parseExactly(line) {
  const tokens = /"(?:[^"\\]|\\.)*"|(-?\d[\d.e+-]*)/gi;
  const digits = (number) => (/^(-?[1-9]\d*|0)$/.test(number) ? number : asText(Number(number)));
  return JSON.parse(
    line.replace(tokens, (token, number) => (number ? `"${digits(number)}"` : token)),
  );
}

function asText(number) {
  return Object.is(number, -0) ? '-0' : String(Number.isInteger(number) ? BigInt(number) : number);
}

const cases = readdirSync(CASES);
assert.ok(cases.length > 0);
for (const name of cases) {
  test(name, async () => {
    const path = join(CASES, name, 'trace');
    const printed = execFileSync(
      join(process.env.BIN, 'ctf'),
      ['print', '--format', 'jsonl', path],
      { encoding: 'utf8' },
    );
    const trace = await openTrace(path);
    const events = await collect(trace.events());
    const found = events.map((event) => {
      const members = Object.entries(parseExactly(JSON.stringify(event))).filter(
        ([key]) => key !== 'trace',
      );
      return Object.fromEntries(members.map(([key, value]) => [NAMES[key] ?? key, value]));
    });
    assert.deepEqual(found, printed.trimEnd().split('\n').map(parseExactly));
    assertTables(trace, await trace.columns({ cycles: true }), events);
  });
}
