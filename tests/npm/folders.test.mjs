import assert from 'node:assert/strict';
import { basename, join } from 'node:path';
import { test } from 'node:test';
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
import { createDecoder, lite, openTrace, readAll } from '../support-js/installed.mjs';
import { serve } from '../support-js/server.mjs';
import { writeFolder } from '../support-js/traces.mjs';

const fieldsOf = (events) => events.map(({ timeNs, name, payload }) => [timeNs, name, payload]);

/** The events, and the problems by their severities and the names of their files. */
async function outcomeOf(source, options) {
  const { events, problems } = await readAll(source, options);
  const named = problems.map(({ severity, file }) => `${severity} ${basename(file)}`);
  return { events: fieldsOf(events), problems: named.sort() };
}

for (const { name, metadata, stream } of DIALECTS) {
  const clean = await outcomeOf({ metadata, stream });

  test(`${name}: metadata reads the same however it was saved or named`, async () => {
    assert.ok(clean.events.length > 0);
    for (const [form, saved] of Object.entries(savedForms(metadata))) {
      assert.deepEqual(await outcomeOf({ metadata: saved, stream }), clean, form);
      assert.deepEqual(await outcomeOf(stream, { metadata: Buffer.from(saved) }), clean, form);
      for (const create of [createDecoder, lite.createDecoder]) {
        const decoder = await create({ metadata: saved });
        assert.deepEqual(fieldsOf([...decoder.push(stream), ...decoder.end()]), clean.events, form);
      }
    }
    for (const file of ['metadata.txt', 'METADATA', 'Metadata.TXT']) {
      const folder = writeFolder({ [file]: metadata, stream });
      for (const source of [folder, join(folder, file)])
        assert.deepEqual(await outcomeOf(source), clean, file);
    }
  });

  test(`${name}: an untidy folder reads the same from every source`, async (context) => {
    const trace = { metadata, stream, empty: '', ...LITTER, ...NOTES };
    const files = { ...LITTER, ...under('essai n° 3/données', trace) };
    const warnings = Object.keys(NOTES).map((note) => `warning ${note}`);
    const problems = [...clean.problems, ...warnings].sort();
    for (const [kind, source] of Object.entries({
      path: writeFolder(files, 'Mes traces é'),
      contents: files,
      Files: Object.entries(trace).map(([path, bytes]) => new File([bytes], basename(path))),
      zip: { 'é 1.zip': zip(files), '._é 1.zip': LITTER['._stream'] },
      'zip in a zip': zip({ 'inner.zip': zip(files) }),
      URL: (await serve(context, files)).url,
    })) {
      assert.deepEqual(await outcomeOf(source), { ...clean, problems }, kind);
    }
  });

  test(`${name}: what cannot be read has its cause named`, async () => {
    for (const [files, message] of [
      [{ stream, 'notes.txt': 'hello' }, /no file named `metadata`/],
      [{ stream, metadata: YAML }, /metadata: this is YAML.*barectf/],
      [{ stream, 'config.yaml': YAML }, /config.yaml is barectf's .*`barectf generate`/],
      [{ stream, 'board.tsdl': '#include <x>' }, /if it is .*board.tsdl, rename that/],
    ]) {
      for (const source of [writeFolder(files), files, zip(files)])
        await assert.rejects(openTrace(source), { name: 'TraceError', message });
    }
    const { events, problems } = await readAll({ metadata, stream: hexDump(stream) });
    assert.deepEqual([events, problems.length, problems[0].severity], [[], 1, 'error']);
    assert.match(problems[0].message, /this is a hex dump/);
  });
}

test('JSON CTF reads the same however it was saved', async () => {
  const [{ metadata, stream }] = DIALECTS;
  const { files } = await (await openTrace({ metadata, stream })).convert({ to: 'json' });
  const clean = await outcomeOf({ metadata, stream });
  for (const [form, saved] of Object.entries(savedForms(await files['trace.json'].text())))
    assert.deepEqual(await outcomeOf({ 'my trace.json': saved }), clean, form);
});
