// A live page when its connection, its bridge or its target misbehaves.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { press } from '../support-js/page/connecting.mjs';
import { eventsIn, expectCount, liveTest, part } from '../support-js/page/live-test.mjs';

const [early, middle] = [0.2, 0.5].map((share) => eventsIn(part(0, share)).length);

/** A way to the bridge that can be cut, and can make its state seem old. */
async function relayTo(url) {
  const [address, sockets] = [new URL(url), new Set()];
  const { port } = address;
  let [isCut, age] = [false, 0];
  const server = createServer((near) => {
    if (isCut) return near.destroy();
    const far = connect(port, '127.0.0.1');
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}).unref());
    near.pipe(far);
    far.on('end', () => near.end());
    far.setEncoding('latin1').on('data', (text) => {
      near.write(text.replace('\r\nage: 0\r\n', `\r\nage: ${age}\r\n`), 'latin1');
    });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  address.port = server.address().port;
  return {
    url: address.href,
    setAge(seconds) {
      age = seconds;
    },
    setCut(is) {
      isCut = is;
      if (is) for (const socket of sockets) socket.destroy();
    },
  };
}

liveTest('after a cut of any length, it goes on', [], async ({ viewer, page, bar, link, url }) => {
  const relay = await relayTo(url);
  await page.goto(relay.url);
  link.write(part(0, 0.2));
  await expectCount(viewer, early);
  for (const [share, end, milliseconds] of [
    [0.2, 0.5, 1300],
    [0.5, 1, 3000],
  ]) {
    relay.setCut(true);
    link.write(part(share, end));
    await bar.getByText('Disconnected').waitFor();
    await page.waitForTimeout(milliseconds);
    relay.setCut(false);
    await expectCount(viewer, eventsIn(part(0, end)).length);
    await bar.getByText(/^Live$/).waitFor();
  }
});

liveTest('a bridge that hangs is not called live', [], async ({ viewer, bar, link, bridge }) => {
  link.write(part(0, 0.2));
  await expectCount(viewer, early);
  bridge.kill('SIGSTOP');
  await bar.getByText('hw-bridge does not answer').waitFor();
  assert.equal(await bar.locator('strong').innerText(), 'Disconnected');
  link.write(part(0.2, 0.5));
  bridge.kill('SIGCONT');
  await expectCount(viewer, middle);
  await bar.getByText(/^Live$/).waitFor();
});

liveTest('a state that has grown old is called stalled', [], async ({ page, bar, url }) => {
  const relay = await relayTo(url);
  await page.goto(relay.url);
  await bar.getByText(/^Live$/).waitFor();
  relay.setAge(9);
  await bar.getByText('hw-bridge has stopped reading').waitFor();
  assert.equal(await bar.locator('strong').innerText(), 'Stalled');
  relay.setAge(0);
  await bar.getByText(/^Live$/).waitFor();
});

liveTest(
  'a restart takes nothing from the user, and nor does the end',
  [],
  async ({ viewer, page, bar, link, bridge }) => {
    link.write(part(0, 0.5));
    await expectCount(viewer, middle);
    await viewer.tab('Findings');
    await press(page, 'Diagnose the capture so far');
    await page.locator('.findings[aria-busy=false] summary').waitFor();
    await viewer.tab('Events');
    await page.locator('#filter').fill('name == is');
    await press(page, 'Export…');
    link.write(part(0, 0.2));
    await page.getByText('Restarted').waitFor();
    await press(page, 'Close');
    await expectCount(viewer, early);
    assert.equal(await page.locator('#filter').inputValue(), 'name == is');

    await bar.getByLabel('Run').selectOption('run');
    await page.waitForURL(/run=1/);
    await page.reload();
    await expectCount(viewer, middle);
    bridge.kill('SIGKILL');
    await bar.getByText('Disconnected').waitFor();
    assert.ok(await bar.getByLabel('Run').isDisabled());
    await expectCount(viewer, middle);
  },
);
