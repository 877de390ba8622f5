// What the user has given or typed is kept, and what belongs to another trace is not.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { board } from '../support-js/board.mjs';
import { press, untilCounted } from '../support-js/page/connecting.mjs';
import { exported, outcomeOf } from '../support-js/page/exporting.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { BIN } from '../support-js/programs.mjs';
import { radios } from '../support-js/radios.mjs';
import { writeFolder } from '../support-js/traces.mjs';

const BOARD = writeFolder(board());
const fileOf = (name, contents) => join(writeFolder({ [name]: contents }), name);
const rulesTo = (end) =>
  fileOf(
    'rules.toml',
    `[[span]]\nname = "job"\nbegin = 'name == isr_enter'\nend = 'name == ${end}'\n`,
  );

pageTest('rules that are dropped win over those in the address', async (viewer, page) => {
  await viewer.drop(BOARD);
  await viewer.eventCount();
  await viewer.drop(rulesTo('isr_exit'));
  await page.waitForURL(/rules=/);
  assert.equal(await outcomeOf(viewer, 'max(job) < 30us'), 'passed');
  await page.waitForURL(/assert=/);
  await page.reload();
  await viewer.drop(BOARD, rulesTo('adc'));
  await page.locator('.assertions .advice').getByText('failed', { exact: true }).waitFor();
});

pageTest('another trace in a folder of the same name starts afresh', async (viewer, page) => {
  const other = board();
  other.stream[5] ^= 1;
  await viewer.drop(BOARD);
  await viewer.filter('name == adc');
  await viewer.tab('Metadata');
  await page.waitForURL(/content=.*tab=metadata/);
  await viewer.drop(writeFolder(other));
  await page.locator('#event-1 .payload').getByText('4').waitFor();
  assert.equal(await page.locator('#filter').inputValue(), '');
});

pageTest('a link of the first release opens its view', async (viewer, page) => {
  await page.evaluate(() => {
    location.hash = 'trace=trace&filter=name%20%3D%3D%20adc&column=name&column=.level&fold=CPUs';
  });
  await viewer.drop(BOARD);
  await page.getByText('100 matches').waitFor();
  await page.locator('#event-3 .value').getByText('2').waitFor();
  assert.equal((await viewer.timeline.titles())[0], 'Interrupts: CPU');
});

pageTest('typed rules outlast new clocks', async (viewer, page) => {
  await viewer.drop(writeFolder(radios(), 'run'));
  await viewer.tab('Rules');
  await page.getByRole('textbox', { name: 'Rules' }).fill('# half done');
  await page.getByLabel('Span', { exact: true }).fill('mess');
  await press(page, 'Clocks…');
  await page.getByLabel('Offset of run/b').fill('-1231s');
  await page.getByRole('dialog').getByRole('button', { name: 'Apply' }).click();
  await page
    .locator('.summary')
    .getByText(/ 39\.9\d\d s /)
    .waitFor();
  assert.equal(await page.locator('textarea').inputValue(), '# half done');
  assert.equal(await page.locator('#span-name').inputValue(), 'mess');
});

pageTest(
  'saved rules have each plot and assertion once, for the page and for ctf',
  async (viewer, page) => {
    await viewer.drop(BOARD);
    await viewer.goTo(4);
    await page.getByLabel('Plot level').click();
    assert.equal(await outcomeOf(viewer, 'max(fft) < 300us'), 'failed');
    const save = async () => {
      await viewer.tab('Rules');
      const download = page.waitForEvent('download');
      await press(page, 'Save');
      return readFileSync(await (await download).path(), 'utf8');
    };
    const saved = await save();
    const file = fileOf('rules.toml', saved);
    await viewer.pick(file, 'Load…');
    await page.waitForURL(/rules=/);
    await page.waitForFunction(() => !document.querySelector('.working'));
    assert.deepEqual((await viewer.timeline.titles()).slice(0, 2), [
      'Plots: adc.level',
      'CPUs: load',
    ]);
    assert.equal(await save(), saved);
    await viewer.tab('Statistics');
    assert.equal(
      await page.locator('.assertions[aria-busy=false] .advice strong').innerText(),
      'failed',
    );
    const { status, stderr } = spawnSync(join(BIN, 'ctf'), ['stats', BOARD, '--rules', file]);
    assert.equal(status, 1);
    assert.match(String(stderr), /max\(fft\) < 300/);
  },
);

pageTest('the form refuses a second span of the same name', async (viewer, page) => {
  await viewer.drop(BOARD, rulesTo('adc'));
  await viewer.tab('Rules');
  for (const [key, value] of Object.entries({ name: 'job ', begin: 'adc', end: 'fft_exit' }))
    await page.locator(`#span-${key}`).fill(value);
  await page.locator('#span-name').press('Enter');
  await page.getByText('There is a span called “job” already').waitFor();
  assert.equal((await page.locator('textarea').inputValue()).match(/span/g).length, 1);
});

for (const name of ['metadata', 'board.tsdl']) {
  pageTest(`a capture and its ${name} are joined, in either order`, async (viewer, page) => {
    const parts = [fileOf('raw.bin', board().stream), fileOf(name, board().metadata)];
    for (const [first, second] of [parts, parts.toReversed()]) {
      await page.reload();
      await viewer.drop(first);
      await page.locator('.failure, .summary[aria-busy=false]').waitFor();
      await viewer.drop(second);
      await untilCounted(page, 699);
    }
  });
}

pageTest(
  'an export says how many events it has, and its page opens again',
  async (viewer, page) => {
    await viewer.drop(BOARD, rulesTo('adc'));
    await viewer.filter('level > 100');
    await press(page, 'Export…');
    await page.getByRole('dialog').getByRole('button', { name: 'Export' }).click();
    await page.getByText(/with 0 events\./).waitFor();
    await page.getByText('The export has no events.').waitFor();
    await press(page, 'Close');
    await viewer.filter('name ~ "isr_*" or name == adc');
    await viewer.drop(await exported(viewer, 'Web page'));
    await untilCounted(page, 300);
    await viewer.tab('Statistics');
    assert.ok((await viewer.figures('Spans')).some(([name]) => name === 'job'));
    await viewer.drop(fileOf('other.html', '<img src="http://127.0.0.1:9/">'));
    await page.getByText('other.html: this page has no trace in it').waitFor();
  },
);
