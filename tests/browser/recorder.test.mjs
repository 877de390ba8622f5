// Firmware with the recorder, whose ELF file is all that the page needs.

import { readFileSync } from 'node:fs';
import { boardTest, play } from '../support-js/page/board-test.mjs';
import { connect, untilCounted } from '../support-js/page/connecting.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { ctfJson } from '../support-js/programs.mjs';
import { logLines, ringDump, skip } from '../support-js/recorder.mjs';
import { POINTERS_ELF } from '../support-js/traces.mjs';

function expectMessage(page) {
  return page.locator('#event-3 .payload').getByText('"-7 4000000000 beef 010 z"').waitFor();
}

if (skip) {
  console.warn(`*** SKIPPED: ${skip} ***`);
} else {
  const [dump, logs] = [ringDump(), logLines()];
  const { events } = ctfJson('stats', dump.raw, '--elf', dump.elf);

  pageTest('a dump opens with its ELF file, whichever comes first', async (viewer, page) => {
    await viewer.drop(dump.raw);
    await page.getByRole('alert').waitFor();
    await viewer.drop(dump.elf);
    await untilCounted(page, events);
    await viewer.drop(logs.raw, logs.elf);
    await expectMessage(page);
    await page.reload();
    await viewer.drop(dump.elf);
    await page.getByText('will name the addresses').waitFor();
    await viewer.drop(dump.raw);
    await untilCounted(page, events);
  });

  pageTest('with another ELF file, it still asks for its metadata', async (viewer, page) => {
    await viewer.drop(logs.raw, POINTERS_ELF);
    await page.getByRole('alert').getByText('metadata').waitFor();
    await viewer.pick(logs.elf, 'Choose its metadata…');
    await expectMessage(page);
  });

  boardTest('the page captures from a board by its ELF file', {}, async (viewer, page) => {
    await connect(viewer, { metadata: logs.elf });
    await play(page, { bytes: readFileSync(logs.raw) });
    await untilCounted(page, ctfJson('stats', logs.raw, '--elf', logs.elf).events);
    await viewer.goTo(3);
    await expectMessage(page);
  });
}
