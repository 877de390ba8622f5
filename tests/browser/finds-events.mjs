// Drops a trace on the viewer, and fails unless the page shows the events that
// `ctf print --format jsonl` wrote: their count, and rows at the start, middle and end.

import assert from 'node:assert/strict';
import { open } from 'node:fs/promises';
import { expectedRow } from '../support-js/page/expected-row.mjs';
import { launch, VIEWER_URL, Viewer } from '../support-js/page/viewer.mjs';

const ROWS_PER_PLACE = 10;
const COLUMNS = ['time', 'stream', 'name', 'payload', 'context'];
const VIEW = ['time=absolute', ...COLUMNS.map((name) => `column=${name}`)].join('&');

async function* numberedLines(path) {
  let number = 0;
  for await (const line of (await open(path)).readLines()) yield [++number, line];
}

async function compare(viewer, trace, expected) {
  await viewer.drop(trace);
  const count = await viewer.eventCount();
  const places = [1, Math.ceil(count / 2), count - ROWS_PER_PLACE + 1];
  const isSampled = (number) =>
    places.some((place) => number >= place && number < place + ROWS_PER_PLACE);
  const samples = [];
  let lines = 0;
  for await (const [number, line] of numberedLines(expected)) {
    lines = number;
    if (isSampled(number)) samples.push([number, line]);
  }
  assert.equal(count, lines, `the page has ${count} events, and ${expected} has ${lines}`);
  for (const [number, line] of samples) {
    await viewer.goTo(number);
    const row = await viewer.row(number);
    for (const [column, pattern] of expectedRow(line)) {
      assert.match(
        row[column],
        pattern,
        `event ${number} has ${column} ${row[column]}, not ${line}`,
      );
    }
  }
  assert.deepEqual(viewer.errors, []);
  console.log(`The page shows ${count} events, and the ${samples.length} rows compared agree.`);
}

if (process.argv.length !== 4) {
  console.error('usage: node tests/browser/finds-events.mjs TRACE_DIR EXPECTED_JSONL');
  process.exit(2);
}
const browser = await launch();
try {
  await compare(
    await Viewer.open(browser, { url: `${VIEWER_URL}#${VIEW}` }),
    ...process.argv.slice(2),
  );
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
} finally {
  await browser.close();
}
