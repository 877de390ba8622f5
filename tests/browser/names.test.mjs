// ELF files that name addresses.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { exported, inNewPage } from '../support-js/page/exporting.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { POINTERS, POINTERS_ELF, ticks, writeFolder } from '../support-js/traces.mjs';

const ELF = readFileSync(POINTERS_ELF);
const [metadata, stream] = ['metadata', 'stream'].map((name) => readFileSync(join(POINTERS, name)));

function expectPayload(page, number, text) {
  return page.locator(`#event-${number} .payload`).getByText(text, { exact: true }).waitFor();
}

pageTest(
  'an ELF file dropped on a trace names addresses everywhere, as text',
  async (viewer, page) => {
    await viewer.drop(POINTERS);
    await viewer.goTo(13);
    await expectPayload(page, 13, 'function=0x501');
    await viewer.drop(POINTERS_ELF);
    const hostile = 'clear\\u{1b}[2J<b> (0x501)';
    await expectPayload(page, 13, `function=${hostile}`);
    await page.getByLabel('Event detail').getByText(hostile).waitFor();
    await page.getByLabel('Threads: sensor_thread (0x20000000)', { exact: true }).waitFor();
    await viewer.tab('Statistics');
    assert.equal((await viewer.figures('Threads'))[0][0], 'workers+0x80 (0x20000180)');
    await page
      .getByRole('table', { name: 'Spans' })
      .getByRole('button', { name: '▸ call' })
      .click();
    assert.ok((await viewer.figures('Spans')).some(([name]) => name.endsWith('[2J<b>')));
    assert.equal(await page.locator('main b').count(), 0);

    await page.getByRole('button', { name: 'Names…' }).click();
    await page.getByLabel('Base').fill('0x100');
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'Close' }).click();
    await viewer.tab('Events');
    await expectPayload(page, 13, 'function=radio::send (0x501)');
    await page.getByRole('button', { name: 'Names…' }).click();
    await page.getByRole('button', { name: 'Remove' }).click();
    await expectPayload(page, 13, 'function=0x501');
  },
);

pageTest('it can come before a trace, with it, or inside its folder', async (viewer, page) => {
  await viewer.drop(POINTERS_ELF);
  await page.getByText('will name the addresses of the trace that you open next').waitFor();
  const open = async (name, files, ...others) => {
    await viewer.drop(writeFolder(files, name), ...others);
    await page.getByRole('heading', { name, exact: true }).waitFor();
  };
  await open('after', { metadata, stream });
  await expectPayload(page, 2, 'function=main (0x201)');
  await open('together', { metadata, stream }, POINTERS_ELF);
  await expectPayload(page, 2, 'function=main (0x201)');

  await open('inside', {
    'a/metadata': metadata,
    'a/stream': stream,
    'b/metadata': metadata,
    'b/stream': stream,
    'b/firmware': ELF,
  });
  await expectPayload(page, 4, 'function=main (0x201)');
  assert.equal((await viewer.row(3)).payload, 'function=0x201');
  assert.match(await page.locator('.summary').innerText(), /^32 events.* 2 streams/);
});

pageTest('a wrong file, or one that names nothing, says so', async (viewer, page) => {
  await viewer.drop(writeFolder(ticks(1)), POINTERS_ELF);
  await page.getByRole('button', { name: /^pointers.elf names nothing: no address/ }).click();
  await viewer.pick(
    join(writeFolder({ 'app.hex': ':020000040800F2' }), 'app.hex'),
    'Choose ELF files…',
  );
  await page.getByRole('group', { name: 'app.hex' }).getByText('not an ELF file').waitFor();
  await page.getByRole('group', { name: 'pointers.elf' }).getByText('is it the build').waitFor();
  assert.equal(await viewer.eventCount(), 200);
});

pageTest('an exported page keeps the names, each with its trace and base', async (viewer, page) => {
  const firmware = Buffer.concat([ELF, Buffer.from('the code')]);
  const files = { 'a/metadata': metadata, 'a/stream': stream, 'b/metadata': metadata };
  await viewer.drop(writeFolder({ ...files, 'b/stream': stream, 'b/&lt;.elf': firmware }));
  await expectPayload(page, 4, 'function=main (0x201)');
  await page.getByRole('button', { name: 'Names…' }).click();
  await page.getByLabel('Base').fill('0x100');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Close' }).click();
  await expectPayload(page, 6, 'function=main (0x301)');
  const expectNames = async (inner) => {
    await expectPayload(inner.page, 6, 'function=main (0x301)');
    assert.equal((await inner.row(5)).payload, 'function=0x301');
    await inner.page.getByRole('button', { name: 'Names…' }).click();
    const group = inner.page.getByRole('group', { name: 'b/&lt;.elf' });
    assert.equal(await group.getByLabel('Base').inputValue(), '0x100');
    await inner.page.getByRole('button', { name: 'Close' }).click();
  };
  const path = await exported(viewer, 'Web page');
  const [, packed] = /data-path="\.symbols\/0"[^>]*>([^<]*)/.exec(readFileSync(path, 'utf8'));
  const symbols = inflateSync(Buffer.from(packed, 'base64'));
  // At this base, no event has an address in `sensor_thread`.
  const kept = ['main', 'sensor_thread', 'the code'].filter((text) => symbols.includes(text));
  assert.deepEqual(kept, ['main']);
  const again = await inNewPage(path, async (inner) => {
    await expectNames(inner);
    return exported(inner, 'Web page');
  });
  await inNewPage(again, expectNames);
});
