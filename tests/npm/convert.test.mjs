import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { board } from '../support-js/board.mjs';
import { collect, openTrace, RulesError } from '../support-js/installed.mjs';
import { RULES, scheduler } from '../support-js/scheduler.mjs';
import { serve } from '../support-js/server.mjs';
import { damagedTicks, ticks, writeFolder } from '../support-js/traces.mjs';

async function eventsOf(source, options) {
  const events = await collect((await openTrace(source)).events(options));
  return events.map(({ timeNs, name, payload }) => [timeNs, name, payload]);
}

test('a cut in each form of CTF has the selected events', async () => {
  const trace = await openTrace(board());
  const selection = { begin: '+10ms', end: '+20ms', filter: 'name == adc and level > 2' };
  const expected = await eventsOf(board(), selection);
  assert.equal(expected.length, 7);
  for (const [to, names] of [
    ['ctf1', ['trace/metadata', 'trace/stream']],
    ['ctf2', ['trace/metadata', 'trace/stream']],
    ['json', ['trace.json']],
  ]) {
    const { files, changes } = await trace.convert({ to, ...selection });
    assert.deepEqual([Object.keys(files), changes], [names, []]);
    assert.deepEqual(await eventsOf(files), expected);
  }
});

test('a conversion that must start again leaves only its second try', async () => {
  const metadata = `/* CTF 1.8 */ typealias integer { size = 8; } := u8;
    trace { major = 1; minor = 8; byte_order = le; };
    stream { event.header := struct { u8 timestamp; }; };
    event { name = tick; fields := struct { u8 mark; }; };`;
  // The first megabytes are written before the wrap that is left out comes to light.
  const stream = Uint8Array.from({ length: 3 << 20 }, (_, at) => (at % 2 ? 0 : 50 * at));
  stream.fill(1, -40, -2);
  const [trace, filter] = [await openTrace({ metadata, stream }), 'mark == 0 or mark == 9'];
  stream.set([200, 1, 100, 1, 0, 1], stream.length - 10);
  const out = join(writeFolder({}), 'out');
  const { changes } = await trace.save(out, { to: 'ctf1', filter });
  assert.match(changes[0], /timestamps are too narrow/);
  for (const source of [out, (await trace.convert({ to: 'ctf1', filter })).files]) {
    const cut = await openTrace(source);
    assert.equal((await cut.count()).events, (await trace.count({ filter })).events);
    assert.equal((await cut.at(-1)).timeNs, (await trace.at(-1)).timeNs);
  }
});

test('saving tells its progress, replaces nothing unasked, and leaves nothing if stopped', async () => {
  const folder = writeFolder({ 'mine/notes.txt': '', ...ticks(3000) });
  const [trace, home] = [await openTrace(folder), writeFolder({ 'mine/notes.txt': '' })];
  const fractions = [];
  await trace.save(join(home, 'a'), { to: 'ctf2', onProgress: (its) => fractions.push(its) });
  assert.ok(fractions.length > 2 && fractions.at(-1) === 1, String(fractions));
  assert.ok(readFileSync(join(home, 'a/odd')).equals(readFileSync(join(folder, 'odd'))));
  await assert.rejects(trace.save(join(home, 'a'), { to: 'ctf1' }), /it exists/);
  await trace.save(join(home, 'a'), { to: 'ctf1', overwrite: true });
  assert.match(readFileSync(join(home, 'a/metadata'), 'utf8'), /CTF 1.8/);
  writeFileSync(join(home, 'a/notes.txt'), 'mine');
  await assert.rejects(
    trace.save(join(home, 'a'), { to: 'ctf1', overwrite: true }),
    /other things/,
  );
  await assert.rejects(
    trace.save(join(home, 'mine'), { to: 'ctf1', overwrite: true }),
    /other things/,
  );
  await assert.rejects(
    trace.save(join(folder, 'odd'), { to: 'vcd', overwrite: true }),
    /being read/,
  );

  const aborter = new AbortController();
  const onProgress = (fraction) => fraction > 0.2 && aborter.abort(new Error('enough'));
  await assert.rejects(
    trace.save(join(home, 'b'), { to: 'json', signal: aborter.signal, onProgress }),
    /enough/,
  );
  assert.deepEqual(readdirSync(home), ['a', 'mine']);
});

test('nothing is saved inside the source', async () => {
  const folder = writeFolder(board());
  const [home, before] = [dirname(folder), readdirSync(folder)];
  symlinkSync(folder, join(home, '.link'));
  for (const [source, path] of [
    [folder, join(folder, 'out.json')],
    [folder, join(home, '.link/new/out.json')],
    [join(folder, 'metadata'), join(folder, 'out.json')],
    [home, join(home, 'out.json')],
  ]) {
    await assert.rejects((await openTrace(source)).save(path, { to: 'json' }), /it is inside/);
  }
  assert.deepEqual(readdirSync(folder), before);
  await (await openTrace(folder)).save(`${folder}.json`, { to: 'json' });
  await (await openTrace(`${folder}.json`)).save(`${folder}-2`, { to: 'ctf1' });
});

test('what is saved is synced before it takes its name', async (context) => {
  const [path, some] = [join(writeFolder({}), 'out'), await open(import.meta.filename)];
  await some.close();
  const [handles, named] = [Object.getPrototypeOf(some), []];
  context.mock.method(handles, 'sync', async () => named.push(existsSync(path)));
  await (await openTrace(board())).save(path, { to: 'ctf1' });
  assert.ok(named.indexOf(true) > readdirSync(path).length, String(named));
});

test('JSON CTF finds its metadata beside a path, a URL or other files', async (context) => {
  const [home, expected] = [writeFolder({}), await eventsOf(board())];
  await (await openTrace(board())).save(join(home, 'a b.json'), {
    to: 'json',
    externalMetadata: true,
  });
  const files = Object.fromEntries(
    readdirSync(home).map((name) => [name, readFileSync(join(home, name))]),
  );
  const { url } = await serve(context, files);
  for (const source of [join(home, 'a b.json'), home, files, `${url}a%20b.json`]) {
    assert.deepEqual(await eventsOf(source), expected);
  }
  await assert.rejects(
    openTrace({ 'a b.json': files['a b.json'] }),
    /`a b.metadata`, must be in the same folder/,
  );

  writeFileSync(
    join(home, 'a b.json'),
    String(files['a b.json']).replace('"irq": 5', '"irq": 500'),
  );
  const mistaken = await openTrace(home);
  assert.deepEqual(
    [mistaken.problems[0].line, (await mistaken.count()).events],
    [7, expected.length - 1],
  );
  await assert.rejects(mistaken.convert({ to: 'ctf1' }), { name: 'TraceError', line: 7 });
});

test('problems and wrong options are told as elsewhere', async () => {
  const [trace, kinds] = [await openTrace(damagedTicks()), []];
  await trace.convert({ to: 'perfetto', onProblem: ({ kind }) => kinds.push(kind) });
  assert.deepEqual(kinds, ['gap', 'lost-events']);
  await assert.rejects(trace.convert({ to: 'vcd', strict: true }), { name: 'TraceError' });
  await assert.rejects(trace.convert({ to: 'pdf' }), /the formats are ctf1, /);
  await assert.rejects(trace.convert({ to: 'parquet' }), /only the `ctf` program/);
  await assert.rejects(trace.convert({ to: 'vcd', name: '../x' }), TypeError);
  await assert.rejects(trace.convert({ to: 'perfetto', rules: '[[spam]]' }), RulesError);
  assert.match(
    await (await trace.convert({ to: 'html' })).files['trace.html'].text(),
    /<div id="app">/,
  );
});

test('a cut keeps the names that its rules find before it', async () => {
  const trace = await openTrace(scheduler());
  const { files } = await trace.convert({ to: 'ctf2', begin: '+500ms', rules: RULES });
  const { threads } = await (await openTrace(files)).statistics({ rules: RULES });
  assert.deepEqual(threads.map(({ name }) => name).sort(), ['motor (1)', 'radio (2)']);
});
