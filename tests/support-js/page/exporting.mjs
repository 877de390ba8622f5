// Exporting from the page, and looking for a loss in what it shows.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { writeFolder } from '../traces.mjs';
import { press, untilCounted } from './connecting.mjs';
import { browser } from './page-test.mjs';
import { VIEWER_URL, Viewer } from './viewer.mjs';

/** Gives the path of the download. */
export async function exported({ page }, format) {
  await press(page, 'Export…');
  await page.getByRole('radio', { name: format }).check();
  const saving = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Export', exact: true }).click();
  const download = await saving;
  const path = join(writeFolder({}), download.suggestedFilename());
  await download.saveAs(path);
  await page.getByText(`Saved ${download.suggestedFilename()}`).waitFor();
  await page.getByRole('button', { name: 'Close' }).click();
  return path;
}

export async function inNewPage(path, act) {
  const url = pathToFileURL(path).href;
  const viewer = await Viewer.open(browser, { url });
  try {
    const result = await act(viewer);
    assert.deepEqual(viewer.errors, []);
    assert.deepEqual(
      viewer.requests.filter((its) => !its.startsWith('blob:') && its !== url),
      [],
    );
    return result;
  } finally {
    await viewer.page.close();
  }
}

export async function outcomeOf(viewer, assertion) {
  await viewer.tab('Statistics');
  await viewer.page.getByRole('textbox', { name: 'Assert' }).fill(assertion);
  await viewer.page.keyboard.press('Enter');
  return viewer.page.locator('.assertions[aria-busy=false] .advice strong').innerText();
}

/** `way` names the trace in a failure. */
export async function expectLoss(viewer, events, way) {
  await untilCounted(viewer.page, events);
  assert.notEqual(await outcomeOf(viewer, 'losses == 0'), 'passed', way);
  await viewer.tab('Problems');
  assert.match(await viewer.page.locator('.problems strong').innerText(), /^\d+ problem/, way);
}

/** In the trace that is open, and in each export of it that can be opened again. */
export async function expectLossInExports(viewer, events) {
  await expectLoss(viewer, events);
  const page = await exported(viewer, 'Web page');
  await inNewPage(page, (inner) => expectLoss(inner, events, 'Web page'));
  for (const format of ['CTF 1.8', 'CTF 2', 'JSON CTF']) {
    const path = await exported(viewer, format);
    await inNewPage(fileURLToPath(VIEWER_URL), async (inner) => {
      await inner.drop(path);
      await expectLoss(inner, events, format);
    });
  }
}
