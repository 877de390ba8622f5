// What a capture knows beside its streams is shown, and outlasts an export.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  captured,
  contentsOf,
  LOSSLESS,
  lackingBytes,
  lackingClass,
  printed,
  simulated,
} from '../support-js/captures.mjs';
import { serveCapture } from '../support-js/page/bridge.mjs';
import { press, untilCounted } from '../support-js/page/connecting.mjs';
import { expectLoss, expectLossInExports, outcomeOf } from '../support-js/page/exporting.mjs';
import { browser, pageTest } from '../support-js/page/page-test.mjs';
import { VIEWER_URL, Viewer } from '../support-js/page/viewer.mjs';
import { INDEXES, serve } from '../support-js/server.mjs';
import { TICK_METADATA, tickStream, writeFolder } from '../support-js/traces.mjs';

const LINKS = {
  'bytes of events': lackingBytes(),
  'bytes of packets': simulated(LOSSLESS, '--faults', 'drop', '--fault-spacing', '10'),
  'a class': lackingClass(),
};

async function opened(context, url) {
  const viewer = await Viewer.open(browser, { url });
  context.after(() => viewer.page.close());
  return viewer;
}

for (const [kind, link] of Object.entries(LINKS)) {
  pageTest(`a capture that lacks ${kind} has a loss, as do its exports`, async (viewer) => {
    const folder = captured(link);
    await viewer.drop(folder);
    await expectLossInExports(viewer, printed(folder).length);
  });
}

pageTest('an undecodable packet’s problem leads to the next event', async (viewer, page) => {
  await viewer.drop(captured(LINKS['a class']));
  await viewer.tab('Problems');
  await press(page, /undecodable: byte \d+, at 0\.500/);
  await page.getByText(/^0\.51\d+ s · cycle/).waitFor();
});

pageTest('a picked capture has its loss too', async (viewer) => {
  const folder = captured(lackingBytes());
  await viewer.pick(folder);
  await expectLoss(viewer, printed(folder).length);
});

pageTest('later runs that are left out are a problem, and pass no assertion', async (viewer) => {
  await viewer.drop(captured(simulated('2s', '--faults', 'restart', '--fault-spacing', '40')));
  assert.equal(await outcomeOf(viewer, 'max(isr) < 1s'), 'uncertain');
  await viewer.tab('Problems');
  await viewer.page.getByText(/later runs in capture-2.* are left out; open those/).waitFor();
});

test('a server may hide the folder, and allow no origin to see what it lacks', async (context) => {
  const folder = captured(lackingBytes());
  const linked = async (files) => {
    const { url } = await serve(context, files, {
      index: (names) => INDEXES.html(names.filter((name) => name[0] !== '.')),
      get headers() {
        return this.isFound ? { 'access-control-allow-origin': '*' } : {};
      },
      intercept({ url }) {
        this.isFound = url === '/' || url.slice(1) in files;
      },
    });
    return opened(context, `${VIEWER_URL}#url=${url}`);
  };
  await expectLoss(await linked(contentsOf(folder)), printed(folder).length);
  const plain = await linked({ metadata: TICK_METADATA, stream_0: tickStream(1) });
  assert.equal(await plain.eventCount(), 100);
  assert.equal(await outcomeOf(plain, 'losses == 0'), 'passed');
});

test('the bridge serves intact events and advice where a class is lacking', async (context) => {
  const { bytes, metadata } = LINKS['a class'];
  const count = printed(captured({ bytes, metadata })).length;
  const { bridge, link, url } = await serveCapture(metadata, join(writeFolder({}), 'run'));
  context.after(() => bridge.kill('SIGKILL'));
  const viewer = await opened(context, url);
  const bar = viewer.page.getByRole('region', { name: 'Capture' });
  link.write(bytes.subarray(bytes.indexOf('c11ffcc1', 'hex')));
  await untilCounted(viewer.page, count);
  await bar.getByRole('alert').getByText('Mend the metadata').waitFor();
  assert.doesNotMatch(await bar.innerText(), /lost/);
  link.end();
  await bar.getByText('the input ended').waitFor();
  await expectLossInExports(viewer, count);
  assert.deepEqual(viewer.errors, []);
});
