// Several traces on one time axis.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { press } from '../support-js/page/connecting.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { MESSAGE_RULES, radios, silentCapture } from '../support-js/radios.mjs';
import { writeFolder } from '../support-js/traces.mjs';

const RADIOS = writeFolder(radios(), 'run');
const RULES = join(writeFolder({ 'bus.toml': MESSAGE_RULES }), 'bus.toml');

const timeModes = (page) =>
  page.getByLabel('Time', { exact: true }).locator('option').allTextContents();

pageTest('unrelated clocks lead to a form, which fits them to messages', async (viewer, page) => {
  await viewer.drop(RADIOS, RULES);
  await press(page, /^Unrelated clocks: .*run\/a, run\/b/);
  await page.getByLabel('Align by span').fill('mesage');
  await press(page, 'Apply');
  await page.getByRole('alert').getByText('did you mean `message`?').waitFor();
  await page.getByLabel('Align by span').fill('message');
  await press(page, 'Apply');
  await page
    .getByText(/^run\/b: offset -123[01].*drift \+(49|50).*400 messages both ways/)
    .waitFor();
  await press(page, 'Close');
  assert.equal(await page.locator('.warning-bar').count(), 0);
  assert.deepEqual(await timeModes(page), ['relative', 'absolute']);
  await viewer.tab('Statistics');
  const [name, count, , , , , , max] = (await viewer.figures('Spans'))[0];
  assert.deepEqual([name, count], ['message', '400']);
  assert.match(max, /^3\d\.\d\d us$/);

  await page.waitForFunction(() => location.hash.includes('tab=statistics'));
  await page.reload();
  await viewer.drop(RADIOS, RULES);
  assert.equal((await viewer.figures('Spans'))[0][7], max);
});

pageTest('clocks can be moved by hand, or left as they are', async (viewer, page) => {
  await viewer.drop(RADIOS);
  await press(page, 'Clocks…');
  await page.getByLabel('Offset of run/b').fill('-1231s');
  await press(page, 'Apply');
  await page
    .locator('.summary')
    .getByText(/ 39\.9\d\d s /)
    .waitFor();
  await viewer.timeline.settle();
  assert.deepEqual(await timeModes(page), ['relative', 'absolute', 'cycles']);
  await press(page, 'Reset');
  await press(page, 'Leave them as they are');
  await page.getByRole('button', { name: 'Reset' }).waitFor();
  assert.equal(await page.locator('.warning-bar').count(), 0);
});

pageTest('a dropped or picked capture is anchored by its arrival times', async (viewer, page) => {
  for (const way of ['drop', 'pick']) {
    await viewer[way](writeFolder(silentCapture(), way));
    await page.getByRole('heading', { name: way, exact: true }).waitFor();
    await page.locator('.summary').getByText('20 events · 59.000 s · 1 stream').waitFor();
    assert.equal(await page.locator('.warning-bar').count(), 0);
    await press(page, 'Clocks…');
    await page.getByLabel('Anchor').check();
    await press(page, 'Apply');
    await page.getByText(`${way}: offset +1790000000.000`).waitFor();
    await press(page, 'Close');
    await page.locator('.summary').getByText('20 events · 59.000 s · 1 stream').waitFor();
  }
});
