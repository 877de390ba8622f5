// Tests of the page with a scripted board plugged in.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { serve } from '../server.mjs';
import { untilCapturing, untilEnded } from './connecting.mjs';
import { browser } from './page-test.mjs';
import { plugIn, tellBoard } from './scripted-board.mjs';
import { VIEWER_URL, Viewer } from './viewer.mjs';

/** `act` gets a page, and a way to open more that share its storage. */
export function boardTest(name, { isServed, ...board }, act) {
  test(name, async (context) => {
    const served =
      isServed &&
      (await serve(
        context,
        { 'viewer.html': readFileSync(new URL(VIEWER_URL)) },
        { headers: { 'content-type': 'text/html' } },
      ));
    const profile = await browser.newContext({ viewport: { width: 1280, height: 720 } });
    context.after(() => profile.close());
    await plugIn(profile, board);
    const openTab = () =>
      Viewer.open(profile, { url: served ? `${served.url}viewer.html` : VIEWER_URL });
    const viewer = await openTab();
    await act(viewer, viewer.page, openTab);
    assert.deepEqual(viewer.errors, []);
  });
}

/** The board sends all of these, and is unplugged. */
export async function play(page, ...orders) {
  await untilCapturing(page);
  for (const order of [...orders, { unplugs: true }]) await tellBoard(page, order);
  await untilEnded(page);
}
