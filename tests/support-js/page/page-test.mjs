import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { launch, VIEWER_URL, Viewer } from './viewer.mjs';

export const browser = await launch();
after(() => browser.close());

/** Runs on a new page, which must raise no error and make no request. */
export function pageTest(name, act) {
  test(name, async (context) => {
    const viewer = await Viewer.open(browser);
    context.after(() => viewer.page.close());
    await act(viewer, viewer.page);
    assert.deepEqual(viewer.errors, []);
    assert.deepEqual(
      viewer.requests.filter((url) => !/^(blob|data):/.test(url) && url !== VIEWER_URL),
      [],
    );
  });
}
