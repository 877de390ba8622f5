import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { tar, zip } from '../support-js/archives.mjs';
import { openTrace, PROJECT, readAll } from '../support-js/installed.mjs';
import { TICK_METADATA, tickStream, ticks, writeFolder } from '../support-js/traces.mjs';

const FILES = ticks(2);
const { metadata, even, odd } = FILES;
const ZIP = zip(FILES);
const HALVES = { 'a.zip': zip({ metadata, even }), 'b.tgz': gzipSync(tar({ metadata, odd })) };
/** It takes many steps to unpack. */
const LARGE = gzipSync(tar({ metadata, stream: tickStream(20_000) }), { level: 1 });

const pathOf = (bytes, name = 'a') => join(writeFolder({ [name]: bytes }), name);
const pathsOf = (files, ...names) => {
  const folder = writeFolder(files);
  return names.map((name) => join(folder, name));
};

async function assertTicks(source, options) {
  const { events, problems } = await readAll(source, options);
  assert.deepEqual(problems, []);
  assert.deepEqual(
    events.map((event) => event.payload.count),
    [...Array(400).keys()],
  );
}

for (const [kind, makeSource] of Object.entries({
  'a zip at a path': () => pathOf(ZIP),
  'a stored zip': () => pathOf(zip(FILES, { isStored: true })),
  'a tar': () => pathOf(tar(FILES)),
  'a tar.gz at a file: URL': () => pathToFileURL(pathOf(gzipSync(tar(FILES)), 'a b#')),
  'a file: URL in a string': () => pathToFileURL(pathOf(ZIP)).href,
  'a File': () => new File([ZIP], 'a.zip'),
  'a Blob': () => new Blob([ZIP]),
  'bare bytes': () => ZIP,
  'a bare ArrayBuffer': () => new Uint8Array(ZIP).buffer,
  'a bare reader': () => ({
    size: ZIP.length,
    read: async (at, length) => ZIP.subarray(at, at + length),
  }),
  'archives by name': () => ({ ...HALVES, 'notes.txt': 'hello' }),
  'Files that are archives': () =>
    Object.entries(HALVES).map(([name, bytes]) => new File([bytes], name)),
  'a folder of archives': () => writeFolder({ ...HALVES, notes: 'hello' }),
  'a folder with a trace, and not its archives': () => writeFolder({ ...FILES, 'old/a.zip': ZIP }),
  'an archive dropped with a folder': () => ({
    'a.zip': HALVES['a.zip'],
    't/metadata': metadata,
    't/odd': odd,
  }),
  'paths of a folder and an archive': () => [
    writeFolder({ metadata, odd }),
    pathOf(HALVES['a.zip']),
  ],
  'paths of files': () => pathsOf({ ...FILES, unnamed: even }, 'metadata', 'even', 'odd'),
  'paths that overlap': () =>
    pathsOf({ 't/metadata': metadata, 't/even': even, 't/odd': odd }, '', 't', 't'),
})) {
  test(`reads ${kind}`, () => assertTicks(makeSource()));
}

test('the option `metadata` describes raw streams', async () => {
  const [tsdl, folder, ...streams] = pathsOf(
    { tsdl: metadata, even, odd },
    'tsdl',
    '',
    'even',
    'odd',
  );
  await assertTicks(streams, { metadata: tsdl });
  await assertTicks(folder, { metadata: pathToFileURL(tsdl) });
  await assertTicks(zip({ 'a/even': even, 'b/odd': odd }), { metadata: new Blob([metadata]) });
  assert.equal((await readAll(even, { metadata: Buffer.from(metadata) })).events.length, 200);
  await assert.rejects(openTrace(even, { metadata: new File(['trace {'], 'bad.tsdl') }), {
    file: 'bad.tsdl',
    line: 1,
  });
  await assert.rejects(openTrace(even, { metadata }), { name: 'TypeError' });
});

test('a cut archive gives its intact part, and says so', async () => {
  const { events, problems } = await readAll(new File([tar(FILES).subarray(0, -2000)], 'a.tar'));
  assert.ok(events.length >= 300 && events.length < 400);
  assert.equal(problems[0].file, 'a.tar/odd');
  assert.match(problems[0].message, /the archive holds only \d+ of its 2440 bytes/);
});

test('what holds no trace is explained', async () => {
  for (const [source, message] of [
    [new Uint8Array(4), /^archive: this is not .* a zip or tar archive/],
    [{ 'a.zip': zip({ even }) }, /^a.zip: there is no file named `metadata` in this archive/],
    [new File([ZIP.subarray(0, 20)], 'a.zip'), /^a.zip: the zip has no intact directory/],
    [{ size: 9, read: () => Promise.reject(new Error('unplugged')) }, /cannot be read: unplugged/],
    [[], /no file named `metadata`/],
  ]) {
    await assert.rejects(openTrace(source), { name: 'TraceError', message });
  }
});

test('a bad path does not hide a good one', async () => {
  const [absent, ...good] = pathsOf(HALVES, 'absent', 'a.zip');
  const { events, problems } = await readAll([absent, ...good]);
  assert.deepEqual([events.length, problems.map((problem) => problem.file)], [200, [absent]]);
});

test('progress rises to 1', async () => {
  const fractions = [];
  (await openTrace(LARGE, { onProgress: (fraction) => fractions.push(fraction) })).close();
  assert.ok(fractions.length > 5 && fractions.at(-1) === 1, `${fractions}`);
  assert.ok(fractions.every((fraction, index) => fraction > (fractions[index - 1] ?? 0)));
});

test('a signal or a throw from onProgress stops the unpacking', async () => {
  const [controller, reason, fractions] = [new AbortController(), new Error('enough'), []];
  const onProgress = (fraction) => fractions.push(fraction) && controller.abort(reason);
  await assert.rejects(openTrace(LARGE, { signal: controller.signal, onProgress }), reason);
  assert.ok(fractions.length === 1 && fractions[0] < 0.5);
  await assert.rejects(openTrace(ZIP, { signal: controller.signal }), reason);
  await assert.rejects(openTrace(ZIP, { onProgress: () => assert.fail(reason) }), reason);
});

test('a signal has no hold on an opened trace', async () => {
  const controller = new AbortController();
  const trace = await openTrace(ZIP, { signal: controller.signal });
  controller.abort();
  assert.equal((await trace.events().next()).value.name, 'tick');
});

/** Counts the events at `path` in a new process, which never closes the trace. */
function countElsewhere(path, shell, env) {
  const script = `import { openTrace } from 'ctf-wasm';
    let count = 0;
    for await (const _ of (await openTrace(process.argv[1])).events()) count++;
    console.log(count);`;
  const node = [process.execPath, '--input-type=module', '--eval', script, path];
  const options = { cwd: PROJECT, encoding: 'utf8', env: { ...process.env, ...env } };
  const { stdout, stderr } = spawnSync('sh', ['-c', `${shell}; exec "$@"`, 'sh', ...node], options);
  return stdout + stderr;
}

test('the temporary file is not left behind, and its folder is named if it fails', () => {
  const TMPDIR = writeFolder({});
  assert.equal(countElsewhere(pathOf(ZIP), ':', { TMPDIR }), '400\n');
  assert.deepEqual(readdirSync(TMPDIR), []);
  const failure = countElsewhere(pathOf(ZIP), ':', { TMPDIR: join(TMPDIR, 'absent') });
  assert.match(failure, /cannot be unpacked: writing in .*absent failed: ENOENT/);
});

test('thousands of streams need few descriptors', () => {
  const streams = Array.from({ length: 2000 }, (_, index) => [`s${index}`, tickStream(1)]);
  const folder = writeFolder({ metadata: TICK_METADATA, ...Object.fromEntries(streams) });
  assert.equal(countElsewhere(folder, 'ulimit -n 128'), '200000\n');
});
