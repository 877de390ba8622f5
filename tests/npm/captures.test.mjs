// What a capture keeps beside its streams reaches every way of reading it.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { tar, zip } from '../support-js/archives.mjs';
import {
  asPrinted,
  captured,
  contentsOf,
  lackingBytes,
  lackingClass,
  printed,
  simulated,
} from '../support-js/captures.mjs';
import { under } from '../support-js/folders.mjs';
import {
  collect,
  createDecoder,
  followTrace,
  openTrace,
  readAll,
} from '../support-js/installed.mjs';
import { BIN, ctfJson } from '../support-js/programs.mjs';
import { INDEXES, serve } from '../support-js/server.mjs';
import { TICK_METADATA, tickStream, ticks, writeFolder } from '../support-js/traces.mjs';

const NO_LOSSES = { assertions: ['losses == 0'] };
const HIDING = { index: (names) => INDEXES.html(names.filter((name) => name[0] !== '.')) };

function handleOf(name, files) {
  if (files['']) return { kind: 'file', name, getFile: async () => new File([files['']], name) };
  const inside = (top) =>
    Object.entries(files)
      .filter(([path]) => `${path}/`.startsWith(`${top}/`))
      .map(([path, bytes]) => [path.slice(top.length + 1), bytes]);
  const tops = new Set(Object.keys(files).map((path) => path.split('/')[0]));
  const values = () => [...tops].map((top) => handleOf(top, Object.fromEntries(inside(top))));
  return { kind: 'directory', name, values };
}

/** By what they are: a source, and perhaps its options. */
async function sourcesOf(context, folder) {
  const files = contentsOf(folder);
  const nested = under('capture', files);
  const served = async (habits) => `${(await serve(context, nested, habits)).url}capture/`;
  const [listing, hiding, bare] = await Promise.all([{}, HIDING, { index: null }].map(served));
  const streams = Object.keys(files).filter((name) => name.startsWith('stream'));
  const picked = ([path, bytes]) =>
    Object.assign(new File([bytes], basename(path)), { webkitRelativePath: path });
  const metadata = join(folder, 'metadata');
  return Object.entries({
    'its folder': [folder],
    'its metadata': [metadata],
    'raw streams': [streams.map((name) => join(folder, name)), { metadata }],
    'a raw folder': [folder, { metadata }],
    contents: [files],
    Files: [Object.entries(nested).map(picked)],
    'a handle': [handleOf('capture', files)],
    tar: [tar(nested)],
    zip: [zip(nested)],
    'a whole index': [listing],
    'an index that hides': [hiding],
    'a list of URLs': [['metadata', ...streams].map((name) => bare + name)],
  });
}

async function outcomeOf(source, options) {
  const trace = await openTrace(source, options);
  const { assertions } = await trace.statistics(NO_LOSSES);
  trace.close();
  return assertions[0].outcome;
}

for (const [kind, link] of Object.entries({ bytes: lackingBytes(), 'a class': lackingClass() })) {
  const folder = captured(link);
  const expected = printed(folder);

  test(`a capture that lacks ${kind} reads as in ctf, from each kind of source`, async (context) => {
    const { outcome } = ctfJson('stats', folder, '--assert', 'losses == 0').assertions[0];
    assert.notEqual(outcome, 'passed');
    const messages = (await readAll(folder)).problems.map(({ message }) => message);
    assert.ok(messages.length > 0);
    for (const [way, [source, options]] of await sourcesOf(context, folder)) {
      const { events, problems } = await readAll(source, options);
      assert.deepEqual(asPrinted(events), expected, way);
      assert.deepEqual(
        problems.map(({ message }) => message),
        messages,
        way,
      );
      assert.equal(await outcomeOf(source, options), outcome, way);
    }
  });

  test(`a capture that lacks ${kind} is followed as it is read`, async () => {
    const problems = [];
    const events = await collect(followTrace(folder, { onProblem: (its) => problems.push(its) }));
    assert.deepEqual(asPrinted(events), expected);
    assert.deepEqual(problems, (await readAll(folder)).problems);
  });

  test(`what is converted from a capture that lacks ${kind} still has a loss`, async () => {
    const trace = await openTrace(folder);
    for (const to of ['ctf1', 'ctf2', 'json']) {
      const { files } = await trace.convert({ to });
      assert.deepEqual(asPrinted((await readAll(files)).events), expected, to);
      assert.notEqual(await outcomeOf(files), 'passed', to);
    }
  });
}

test('the decoder gives the intact events of a packet that does not decode, once', async () => {
  const { bytes, metadata } = lackingClass();
  const packets = bytes.subarray(bytes.indexOf('c11ffcc1', 'hex'));
  const folder = captured({ bytes: packets, metadata });
  const seams = readFileSync(join(folder, '.hw-bridge/seams.tsv'), 'utf8');
  const problems = [];
  const onProblem = (problem) => problems.push(problem);
  const decoder = await createDecoder({ metadata: readFileSync(metadata), onProblem });
  const events = [...decoder.push(packets), ...decoder.end()];
  assert.deepEqual(asPrinted(events).sort(), printed(folder).sort());
  assert.equal(
    problems.filter(({ severity }) => severity === 'error').length,
    seams.match(/\tundecodable\t/g).length,
  );
});

test('a flight recorder is read and followed with the seams of its parts', async (context) => {
  const { bytes, metadata } = lackingClass();
  const expected = printed(captured({ bytes, metadata }));
  const folder = join(writeFolder({}), 'capture');
  const words = ['--file', '-', '--metadata', metadata, '-o', folder, '--keep-last', '1MB'];
  const bridge = spawn(join(BIN, 'hw-bridge'), ['capture', ...words], {
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  context.after(() => bridge.kill('SIGKILL'));
  const events = followTrace(folder);
  bridge.stdin.write(bytes);
  const { value: first } = await events.next();
  const hasParts = () => Object.keys(contentsOf(folder)).some((it) => /undecodable\.\d/.test(it));
  while (!hasParts()) await delay(20);
  bridge.kill('SIGSTOP');
  const copy = writeFolder(contentsOf(folder));
  bridge.kill('SIGCONT');
  for (const [way, [source, options]] of await sourcesOf(context, copy))
    assert.deepEqual(asPrinted((await readAll(source, options)).events), printed(copy), way);
  bridge.stdin.end();
  const [rest] = await Promise.all([collect(events), once(bridge, 'exit')]);
  assert.deepEqual(asPrinted([first, ...rest]).sort(), expected.sort());
});

test('packets keep their places when they are followed, even if they look like a ring', async () => {
  const files = contentsOf(captured(simulated('1s')));
  const [, stream] = Object.entries(files).find(([name]) => name.startsWith('stream'));
  const cut = stream.indexOf('c11ffcc1', stream.length >> 1, 'hex');
  const folder = writeFolder({
    metadata: files.metadata,
    stream: Buffer.concat([stream.subarray(cut), stream.subarray(0, cut)]),
    '.hw-bridge/report.json': '{ "ending": "interrupted", "traces": [] }',
  });
  assert.deepEqual(asPrinted(await collect(followTrace(folder))), printed(folder, '--follow'));
  assert.deepEqual(asPrinted((await readAll(folder)).events), printed(folder));
  assert.notDeepEqual(printed(folder), printed(folder, '--follow'));
});

test('no assertion passes while later runs are left out', async (context) => {
  const folder = captured(simulated('2s', '--faults', 'restart', '--fault-spacing', '40'));
  const assertions = ['max(isr) < 1s'];
  const [expected] = ctfJson('stats', folder, '--assert', assertions[0]).assertions;
  assert.equal(expected.outcome, 'uncertain');
  for (const [way, [source, options]] of await sourcesOf(context, folder)) {
    const trace = await openTrace(source, options);
    const [{ outcome }] = (await trace.statistics({ assertions })).assertions;
    assert.equal(outcome, 'uncertain', way);
    assert.match(trace.problems.at(-1).message, /later runs in .*-2.* are left out/, way);
  }
  const all = await (await openTrace(dirname(folder))).statistics({ assertions });
  assert.doesNotMatch(all.assertions[0].reason, /left out/);
});

test('a report that is replaced while the trace opens does no harm', async () => {
  const folder = captured(simulated('1s'));
  const shorten = () => writeFileSync(join(folder, '.hw-bridge/report.json'), '{}');
  const bytes = readFileSync(join(folder, 'metadata'));
  const read = (offset, length) => shorten() ?? bytes.subarray(offset, offset + length);
  const { events } = await readAll(folder, { metadata: { size: bytes.length, read } });
  assert.deepEqual(asPrinted(events), printed(folder));
});

test('hidden files are only asked for where a capture may be, and need not be there', async (context) => {
  const other = await serve(context, ticks(1));
  await readAll(other.url);
  assert.ok(!other.requests.some((url) => url.includes('hw-bridge')));

  const files = { metadata: TICK_METADATA, stream_0: tickStream(1) };
  const answering = (answer) =>
    serve(context, files, { intercept: ({ url }) => (url.includes('/.') ? answer : undefined) });
  for (const answer of [
    [404, {}],
    [403, {}],
  ]) {
    const { events, problems } = await readAll((await answering(answer)).url);
    assert.deepEqual([events.length, problems], [100, []]);
  }
  const { problems } = await readAll((await answering([200, {}, '<!doctype html>\n<p>\n'])).url);
  assert.ok(problems.every(({ severity }) => severity === 'warning'));
  await assert.rejects(openTrace((await answering([503, {}])).url), { isFailedRead: true });
});
