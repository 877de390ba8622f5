// Real faults inside WebAssembly.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { connect, savedZip, untilCapturing, untilEnded } from '../support-js/page/connecting.mjs';
import { plugIn, prependToWorkers, tellBoard } from '../support-js/page/scripted-board.mjs';
import { launch, Viewer } from '../support-js/page/viewer.mjs';
import {
  hungry,
  SMALL_MEMORY,
  TICK_METADATA,
  tickStream,
  ticks,
  writeFolder,
  writeLoose,
} from '../support-js/traces.mjs';

const browser = await launch({ flags: [`--js-flags=${SMALL_MEMORY}`] });
after(() => browser.close());

function untilStopped({ page }) {
  const hasText = /The decoder has stopped.*ran out of memory/;
  return page.getByRole('alert').filter({ hasText }).waitFor();
}

test('the page says that the decoder ran out of memory, and the next drop works', async () => {
  const viewer = await Viewer.open(browser);
  for (const files of Object.values(hungry())) {
    await viewer.drop(writeFolder(files));
    await untilStopped(viewer);
    await viewer.drop(writeFolder(ticks(1)));
    assert.equal((await viewer.row(2)).payload, 'count=1');
  }
  assert.deepEqual(viewer.errors, []);
});

/** It runs in each worker, and uses up the memory of all but the one that captures. */
function starve() {
  const { instantiate } = WebAssembly;
  if (self.name) return;
  WebAssembly.instantiate = async (...parameters) => {
    const made = await instantiate(...parameters);
    try {
      for (;;) (made.instance ?? made).exports.memory.grow(1);
    } catch {
      return made;
    }
  };
}

test('a capture goes on, and can be saved', async () => {
  const profile = await browser.newContext();
  await plugIn(profile, { kind: 'serial' });
  await prependToWorkers(profile, `(${starve})();`);
  const viewer = await Viewer.open(profile);
  const [{ page }, bytes] = [viewer, tickStream(4)];
  await connect(viewer, { metadata: writeLoose({ metadata: TICK_METADATA }) });
  await untilCapturing(page);
  await tellBoard(page, { bytes: bytes.subarray(0, 3000) });
  await untilStopped(viewer);
  await tellBoard(page, { bytes: bytes.subarray(3000) });
  await tellBoard(page, { fault: 'NetworkError' });
  await untilEnded(page);
  assert.deepEqual((await savedZip(page))['capture/stream_0'], bytes);
  assert.deepEqual(viewer.errors, []);
});
