// The HTML that `ctf convert` writes, in a browser.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { browser } from '../support-js/page/page-test.mjs';
import { Viewer } from '../support-js/page/viewer.mjs';
import { ROOT, ticks, writeFolder } from '../support-js/traces.mjs';

async function opened(context, trace, ...options) {
  const path = join(writeFolder({}), 'report.html');
  execFileSync(join(process.env.BIN, 'ctf'), ['convert', trace, path, '--to', 'html', ...options]);
  const viewer = await Viewer.open(browser, { url: pathToFileURL(path).href });
  context.after(() => viewer.page.close());
  return viewer;
}

test('a cut of several megabytes shows in the viewer', async (context) => {
  const viewer = await opened(context, writeFolder(ticks(2000)), '--filter', 'count >= 1000');
  assert.equal(await viewer.eventCount(), 399_000);
  await viewer.goTo(399_000);
  assert.match((await viewer.row(399_000)).payload, /399999/);
  assert.deepEqual(viewer.errors, []);
});

test('an encrypted trace needs no key once it is in a page', async (context) => {
  const trace = join(ROOT, 'fixtures/draft/sealed');
  assert.equal(await (await opened(context, trace, '--key-file', `${trace}.key`)).eventCount(), 18);
});
