// The figures of a tracer that counts no losses, and names its tasks once.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { exported, inNewPage } from '../support-js/page/exporting.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { BIN } from '../support-js/programs.mjs';
import { RULES, scheduler } from '../support-js/scheduler.mjs';
import { writeFolder } from '../support-js/traces.mjs';

const RULES_FILE = join(writeFolder({ 'rules.toml': RULES }), 'rules.toml');

pageTest('with no counter, no losses are "none seen"', async (viewer, page) => {
  const folder = writeFolder(scheduler());
  await viewer.drop(folder, RULES_FILE);
  await viewer.tab('Statistics');
  await page.getByText('Losses: none seen.').waitFor();
  const latencies = await viewer.figures('Latency');
  assert.deepEqual([latencies[0][2], latencies[0].at(-1)], ['unknown', '50']);
  assert.equal(await page.getByRole('table', { name: 'Not known who ran' }).count(), 0);
  assert.match(
    execFileSync(join(BIN, 'ctf'), ['info', folder], { encoding: 'utf8' }),
    /^Losses +none seen$/m,
  );
});

pageTest('switches that do not pair show as a loss', async (viewer, page) => {
  await viewer.drop(writeFolder(scheduler({ dropped: [505, 615] })), RULES_FILE);
  await page.getByRole('button', { name: /Data is missing: 1 place where switches/ }).waitFor();
  await viewer.tab('Statistics');
  await page.getByText(/Losses: events are missing in 1 place/).waitFor();
  assert.deepEqual((await viewer.figures('Not known who ran'))[0].slice(1), ['12.0%', '120.0 ms']);
  await viewer.timeline.settle();
  assert.match(String(await viewer.timeline.tip('Streams: stream', 0.55)), /Events may be missing/);
});

pageTest('rates are of the time of each trace', async (viewer, page) => {
  await viewer.drop(
    writeFolder(scheduler(), 'short'),
    writeFolder(scheduler({ turns: 400 }), 'long'),
  );
  await viewer.tab('Statistics');
  const rates = async () =>
    (await viewer.figures('Events')).filter(([name]) => /^resume/.test(name)).map((row) => row[2]);
  assert.deepEqual(await rates(), ['100 /s', '100 /s']);
  await viewer.timeline.settle();
  await viewer.timeline.select(0.5, 3);
  await page.getByText('Between the markers').waitFor();
  for (const rate of await rates()) assert.ok(Math.abs(Number.parseFloat(rate) - 100) < 4, rate);
});

pageTest('an exported range keeps the names of its threads', async (viewer) => {
  await viewer.drop(writeFolder(scheduler()), RULES_FILE);
  await viewer.eventCount();
  await viewer.timeline.settle();
  await viewer.timeline.select(0.4, 0.6);
  await inNewPage(await exported(viewer, 'Web page'), async (inner) => {
    await inner.tab('Statistics');
    const threads = await inner.figures('Threads');
    assert.deepEqual(threads.map(([name]) => name).sort(), ['motor (1)', 'radio (2)']);
  });
});
