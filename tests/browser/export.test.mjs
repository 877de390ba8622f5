// Exporting from the page, and opening what was exported.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { board } from '../support-js/board.mjs';
import { exported, inNewPage } from '../support-js/page/exporting.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { damagedTicks, writeFolder } from '../support-js/traces.mjs';

pageTest('the selection and the filter are exported, and open again', async (viewer, page) => {
  await viewer.drop(writeFolder(board(), 'my board'));
  await viewer.eventCount();
  await viewer.timeline.settle();
  await viewer.timeline.select(0.0195, 0.0495);
  await viewer.filter('name == adc');
  const paths = [];
  for (const format of ['CTF 1.8', 'CTF 2', 'JSON CTF']) paths.push(await exported(viewer, format));
  assert.match(paths.join(), /my-board-export\.zip,.*\.zip,.*\.json$/);
  assert.equal(readFileSync(await exported(viewer, 'VCD'), 'utf8').match(/^#/gm).length, 30 + 1);
  assert.ok(readFileSync(await exported(viewer, 'Perfetto')).includes('adc.level'));
  for (const path of paths) {
    await page.reload();
    await viewer.drop(path);
    assert.equal(await viewer.eventCount(), 30);
  }
});

pageTest(
  'a page has its trace inside, damage and rules too, and exports in turn',
  async (viewer) => {
    const rules = join(
      writeFolder({ 'r.toml': '[[plot]]\nname = "</script>"\nfield = "count"' }),
      'r.toml',
    );
    await viewer.drop(writeFolder(damagedTicks()), rules);
    assert.equal(await viewer.eventCount(), 300);
    const first = await exported(viewer, 'Web page');
    const second = await inNewPage(first, async (inner) => {
      assert.equal(await inner.eventCount(), 300);
      await inner.page.getByRole('button', { name: /7 events discarded.*skipped/ }).waitFor();
      assert.ok((await inner.timeline.titles()).includes('Plots: </script>'));
      await inner.filter('count < 10');
      return exported(inner, 'Web page');
    });
    assert.equal(await inNewPage(second, (inner) => inner.eventCount()), 10);

    writeFileSync(first, readFileSync(first).subarray(0, -100));
    await inNewPage(first, async (inner) => {
      await inner.tab('Problems');
      await inner.page.getByText('this page is cut short').waitFor();
    });
  },
);

pageTest(
  'JSON CTF opens with its metadata, and a mistake in it has its line',
  async (viewer, page) => {
    const event = (irq, timestamp) =>
      JSON.stringify({ header: { id: 1, timestamp }, payload: { irq } });
    const text = `{"metadata": "external:b.tsdl", "packets": [{"events": [\n${event(1, 2)},\n${event(256, 4)}]}]}`;
    const folder = writeFolder({ 'b.json': text, 'b.tsdl': board().metadata });
    await viewer.drop(join(folder, 'b.json'), join(folder, 'b.tsdl'));
    assert.equal(await viewer.eventCount(), 1);
    await viewer.tab('Problems');
    await page.getByText('`packets[0].events[1].payload.irq`: 256 does not fit').waitFor();
    await page.getByRole('button', { name: 'Export…' }).click();
    await page.getByRole('button', { name: 'Export', exact: true }).click();
    await page.getByRole('alert').getByText('b.json:3').waitFor();
  },
);
