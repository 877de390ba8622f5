// Files as people have them. The package's tests have every form; these have what the page adds.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { zip } from '../support-js/archives.mjs';
import {
  DIALECTS,
  hexDump,
  LITTER,
  NOTES,
  savedForms,
  under,
  YAML,
} from '../support-js/folders.mjs';
import { pageTest } from '../support-js/page/page-test.mjs';
import { TICK_METADATA, tickStream, writeFolder, writeLoose } from '../support-js/traces.mjs';

const EVENTS = { 'ctf1/pointers': 16, 'ctf2/sensors': 3, 'prop/sensors': 3, 'draft/bit-fields': 4 };

async function expectClean(viewer, name, events) {
  await viewer.page.getByRole('heading', { name }).waitFor();
  assert.equal(await viewer.eventCount(), events);
  await viewer.tab('Problems');
  await viewer.page.getByText(/^\d+ problems/).waitFor();
  assert.deepEqual(await viewer.page.locator('li.error').allTextContents(), []);
}

pageTest('untidy folders of every dialect can be dropped, picked or zipped', async (viewer) => {
  const names = ['metadata.txt', 'METADATA', 'metadata', 'Metadata.txt'];
  const traces = DIALECTS.map(({ name, metadata, stream }, index) => {
    const saved = Object.values(savedForms(metadata))[2 + index];
    const files = { [names[index]]: saved, stream, empty: '', ...LITTER, ...NOTES };
    return under(`essai n° 3/${name}`, files);
  });
  const files = Object.assign({ ...LITTER }, ...traces);
  const events = Object.values(EVENTS).reduce((sum, count) => sum + count);
  await viewer.drop(writeFolder(files, 'déposé ici'));
  await expectClean(viewer, 'déposé ici', events);
  await viewer.pick(writeFolder(files, 'choisi là'));
  await expectClean(viewer, 'choisi là', events);
  await viewer.drop(...writeLoose({ 'été 1.zip': zip(files), '._été 1.zip': LITTER['._stream'] }));
  await expectClean(viewer, /^été 1.zip$/, events);
});

pageTest('metadata under any name is found among notes, however it was saved', async (viewer) => {
  for (const [index, { name, metadata, stream }] of DIALECTS.entries()) {
    const saved = Object.values(savedForms(metadata))[1 + index];
    const files = { 'board.txt': saved, 'uart.bin': stream, ...NOTES, '.DS_Store': '\0' };
    await viewer.drop(writeFolder(files, `run ${index}`));
    await expectClean(viewer, `run ${index}`, EVENTS[name]);
  }
  await viewer.drop(...writeLoose({ metadata: TICK_METADATA, stream: tickStream(1), ...NOTES }));
  await expectClean(viewer, '6 items', 100);
});

pageTest('YAML and hex dumps are named as the cause', async (viewer, page) => {
  const stream = tickStream(1);
  await viewer.drop(writeFolder({ 'config.yaml': YAML, stream }));
  await page.getByRole('alert').getByText('`barectf generate` writes one').waitFor();
  await viewer.pick(join(writeFolder({ 'b.yml': YAML }), 'b.yml'), 'Choose its metadata…');
  await page.getByRole('alert').getByText('this is YAML').waitFor();
  await viewer.drop(writeFolder({ metadata: TICK_METADATA, stream: hexDump(stream) }));
  await page.getByText('this is a hex dump').waitFor();
});
