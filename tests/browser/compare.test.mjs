// Two runs side by side.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { kernel, RULES } from '../support-js/kernel.mjs';
import { press } from '../support-js/page/connecting.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { ctfJson } from '../support-js/programs.mjs';
import { writeFolder } from '../support-js/traces.mjs';

// Only the longer run has the round with the inversion.
const [SOUND, INVERTED] = [
  writeFolder(kernel(19), 'a-sound'),
  writeFolder(kernel(60), 'b-inverted'),
];
const RULES_FILE = join(writeFolder({ 'rules.toml': RULES }), 'rules.toml');

async function assertInversion(page, change = 'new') {
  await page.getByText(RegExp(`^${change} priority-inversion: radio waited 5\\.300 ms`)).waitFor();
}

pageTest('a run that is dropped on the tab is compared with the open one', async (viewer, page) => {
  await viewer.drop(SOUND, RULES_FILE);
  await viewer.tab('Compare');
  await viewer.drop(INVERTED);
  await assertInversion(page);
  const { changes } = ctfJson('diff', SOUND, INVERTED, '--rules', RULES_FILE);
  const table = page.getByRole('table', { name: 'Significant changes' });
  assert.deepEqual(
    await table.locator('tbody th').allTextContents(),
    changes.filter((change) => change.significant).map((change) => change.figure),
  );
  const row = table.getByRole('row', { name: /^max\(wait\(spi\)\)/ });
  assert.match(await row.innerText(), /300\.0 us\s+5\.300 ms\s+\+1666\.7%/);

  const figure = page.getByRole('figure', { name: 'wait(spi), before and after' });
  if (!(await figure.isVisible())) await row.getByRole('button').click();
  const extent = (side) =>
    figure.locator(`path.${side}`).evaluate((path) => path.getAttribute('d').match(/V[\d.]+h1/g));
  const [before, after] = [await extent('before'), await extent('after')];
  assert.deepEqual([before[0], before.at(-1)], ['V0h1', 'V100h1']);
  assert.notEqual(after.at(-1), 'V100h1');

  await page.getByLabel('Assert on the change').fill('max(wait(*)) < +10%');
  await page.keyboard.press('Enter');
  await page.getByText(/^failed max\(wait\(spi\)\) < \+10%: 300\.0 us to 5\.300 ms/).waitFor();
  await press(page, 'Swap');
  await assertInversion(page, 'gone');
});

pageTest('two runs that are dropped together are compared', async (viewer, page) => {
  await viewer.drop(INVERTED, SOUND, RULES_FILE);
  await viewer.tab('Compare');
  await assertInversion(page);
});

pageTest('a baseline that the page saves serves it later', async (viewer, page) => {
  await viewer.drop(SOUND, RULES_FILE);
  await viewer.tab('Compare');
  const download = page.waitForEvent('download');
  await press(page, 'Save baseline');
  const text = readFileSync(await (await download).path(), 'utf8');
  assert.deepEqual(JSON.parse(text), ctfJson('stats', SOUND, '--rules', RULES_FILE, '--findings'));
  const folder = writeFolder({ 'base.json': text, 'cut.json': text.slice(0, 900) });

  await viewer.tab('Events');
  await viewer.drop(INVERTED, RULES_FILE);
  await page.getByRole('heading', { name: 'b-inverted' }).waitFor();
  await viewer.tab('Compare');
  await viewer.drop(join(folder, 'cut.json'));
  await page
    .getByRole('alert')
    .getByText(/not what `ctf stats --json` writes.*line \d+/)
    .waitFor();
  await viewer.drop(join(folder, 'base.json'));
  await assertInversion(page);
});

pageTest(
  "a link's cursor keeps its event, although streams come by their ids",
  async (viewer, page) => {
    const metadata = `/* CTF 1.8 */
    typealias integer { size = 8; } := u8;
    trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u8 stream_instance_id; }; };
    stream { event.header := struct { u8 timestamp; }; };
    event { name = tick; fields := struct { u8 cpu; }; };`;
    const stream = (cpu) => Buffer.from([cpu, 7, cpu, 9, cpu]);
    await viewer.drop(writeFolder({ metadata, s_15: stream(15), s_4: stream(4) }, 'ties'));
    await viewer.eventCount();
    // The second event of `s_15`, which is the first stream by name.
    await page.evaluate(() => location.assign('#trace=ties&cursor=9:0:0:24'));
    await viewer.expectCursor('tick', 4);
    assert.match((await viewer.row(4)).payload, /15/);
    await viewer.goTo(3);
    await page.waitForFunction(() => location.hash.includes('cursor=9:1:0:24'));
  },
);
