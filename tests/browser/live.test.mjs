// The viewer, following `hw-bridge capture --serve`.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { BIN } from '../support-js/page/bridge.mjs';
import { exported, inNewPage } from '../support-js/page/exporting.mjs';
import { eventsIn, expectCount, liveTest, packets, part } from '../support-js/page/live-test.mjs';
import { browser } from '../support-js/page/page-test.mjs';
import { Viewer } from '../support-js/page/viewer.mjs';
import { POINTERS_ELF } from '../support-js/traces.mjs';

async function expectNewest(viewer, events) {
  await expectCount(viewer, events.length);
  assert.equal((await viewer.row(events.length)).name, events.at(-1).name);
}

liveTest(
  'events arrive through a pause, a reload, a restart and the end',
  [],
  async ({ viewer, page, bar, link, bridge, exited }) => {
    const [early, middle, all] = [0.2, 0.5, 1].map((share) => eventsIn(part(0, share)));
    await page.getByText('Waiting for the first events…').waitFor();
    link.write(part(0, 0.2));
    await expectNewest(viewer, early);
    await bar.getByText(/^Live$/).waitFor();
    await bar.getByText(/nothing lost/).waitFor();
    await page.getByLabel(/^Threads: control/).waitFor();

    await page.getByRole('grid').hover();
    await page.mouse.wheel(0, -2000);
    await bar.getByText('Paused').waitFor();
    await viewer.row(early.length - 100);
    const [rows, window] = [await viewer.rowNumbers(), await viewer.timeline.window()];
    link.write(part(0.2, 0.5));
    await expectCount(viewer, middle.length);
    await bar.getByText(/lost \d+ events on the target/).waitFor();
    assert.deepEqual([await viewer.rowNumbers(), await viewer.timeline.window()], [rows, window]);
    await bar.getByRole('button', { name: 'Follow' }).click();
    await expectNewest(viewer, middle);
    await viewer.timeline.expectWindow((begin) => begin > window[1]);

    await page.waitForFunction(() => !location.hash.includes('paused'));
    await page.reload();
    await expectNewest(viewer, middle);
    link.write(part(0.5, 1));
    await expectNewest(viewer, all);

    link.write(part(0, 0.2));
    await bar.getByText(/1 restart/).waitFor();
    await expectNewest(viewer, early);
    link.end();
    await bar.getByText(/^Ended$/).waitFor();
    await bar.getByLabel('Run').selectOption('run');
    await expectCount(viewer, all.length);
    assert.equal((await viewer.row(1)).name, all[0].name);

    bridge.kill('SIGINT');
    assert.equal(await exited, 0);
    await bar.getByText(/no longer serving/).waitFor();
    await expectCount(viewer, all.length);
  },
);

liveTest(
  'a stream that comes late ends in the same figures as the folder has',
  [],
  async ({ viewer, page, bar, link, folder }) => {
    const ofProcessor = (number, from, to) => {
      const own = packets.filter((packet) => packet[21] === number);
      return Buffer.concat(own.slice(from * own.length, to * own.length));
    };
    const send = (...parts) => link.write(Buffer.concat(parts));
    send(ofProcessor(0, 0, 0.5));
    await page.getByLabel(/^Threads: control/).waitFor();
    await viewer.filter('name == isr_enter');
    send(ofProcessor(1, 0, 0.2), ofProcessor(0, 0.5, 1));
    await viewer.timeline.expectWindow((_, end) => end > 3.9);
    send(ofProcessor(1, 0.2, 1));
    const [all, matches] = [
      eventsIn(part(0, 1)),
      eventsIn(part(0, 1), '--filter', 'name == isr_enter'),
    ];
    await expectCount(viewer, all.length);
    await bar.getByRole('button', { name: 'Stop capture' }).click();
    await bar.getByText(/it was stopped/).waitFor();
    await page
      .getByText(`${matches.length.toLocaleString('en-US')} matches`, { exact: true })
      .waitFor();

    const dropped = await Viewer.open(browser);
    await dropped.drop(folder);
    const figures = async (its) => {
      await its.timeline.settle();
      await its.tab('Statistics');
      return JSON.stringify([await its.figures('Threads'), await its.figures('Spans')]);
    };
    const expected = await figures(dropped);
    await dropped.page.close();
    assert.match(expected, /network/);
    for (let tries = 0; (await figures(viewer)) !== expected; tries++) {
      assert.ok(tries < 100, await figures(viewer));
      await page.waitForTimeout(100);
    }
  },
);

liveTest(
  'a flight recorder shows what it has kept',
  ['--keep-last', '60kB'],
  async ({ viewer, bar, link, folder }) => {
    for (let step = 0; step < 8; step++) {
      link.write(part(step / 8, (step + 1) / 8));
      await viewer.timeline.expectWindow((_, end) => end > 0.2);
    }
    link.end();
    await bar.getByText(/^Ended$/).waitFor();
    const { events } = JSON.parse(
      execFileSync(join(BIN, 'ctf'), ['info', '--json', folder], { stdio: 'pipe' }),
    );
    assert.ok(events < eventsIn(part(0, 1)).length / 2);
    await expectCount(viewer, events);
    await viewer.row(events);
  },
);

liveTest('while nothing valid comes, the page says why', [], async ({ page, link }) => {
  link.write('<b>U-Boot</b> 2024.01\n'.repeat(20));
  await page.getByRole('alert').filter({ hasText: /text/ }).waitFor();
});

liveTest('an ELF file names a capture as it grows', [], async ({ viewer, page, link }) => {
  await page.getByRole('region', { name: 'Capture' }).waitFor();
  await viewer.drop(POINTERS_ELF);
  link.write(part(0, 0.1));
  await page.getByText('Addresses are named by pointers.elf.').waitFor();
  link.write(part(0.1, 1));
  await expectNewest(viewer, eventsIn(part(0, 1)));
  await viewer.filter('name == thread_switched_in and thread_id == 0x20000100');
  await page
    .locator('tbody .payload')
    .getByText('thread_id=workers (0x20000100)')
    .first()
    .waitFor();
});

liveTest(
  '--elf names the served page at its base, and its export',
  ['--elf', `${POINTERS_ELF}@0x80`],
  async ({ viewer, page, link }) => {
    const expectName = async (its) => {
      await its.filter('name == thread_switched_in and thread_id == 0x20000180');
      const payloads = its.page.locator('tbody .payload');
      await payloads.getByText('thread_id=workers (0x20000180)').first().waitFor();
    };
    link.write(part(0, 0.2));
    await page.getByText('Addresses are named by pointers.elf.').waitFor();
    await expectName(viewer);
    await inNewPage(await exported(viewer, 'Web page'), expectName);
  },
);
