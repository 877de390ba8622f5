import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { tar, zip } from '../support-js/archives.mjs';
import { openTrace, readAll } from '../support-js/installed.mjs';
import { INDEXES, serve } from '../support-js/server.mjs';
import { tickStream, ticks } from '../support-js/traces.mjs';

const { metadata, even, odd } = ticks(40);
const SITE = {
  'runs/t/metadata': metadata,
  'runs/t/even': even,
  'runs/t/o d&d#%': odd,
  'runs/t/empty': '',
  'runs/t/.hidden': even,
  'runs/t/index/even.idx': 'index',
  'a.zip': zip({ metadata, even, odd }),
  'packed/a.tgz': gzipSync(tar({ metadata, even, odd })),
};
const STREAMS = ['runs/t/even', 'runs/t/o%20d&d%23%25'];

/** Returns the problems. */
async function readTicks(source, options) {
  const { events, problems } = await readAll(source, options);
  assert.deepEqual(
    events.map((event) => event.payload.count),
    [...Array(8000).keys()],
  );
  return problems;
}

for (const [kind, habits] of Object.entries({
  'an HTML index': {},
  'a JSON index': { index: INDEXES.json },
  'a hidden Content-Range': { hidesRange: true },
  'short ranges': { most: 5000 },
})) {
  test(`reads from a server with ${kind}`, async (context) => {
    const { url, requests } = await serve(context, SITE, habits);
    for (const path of ['', 'runs', 'runs/t/', 'runs/t/metadata', 'a.zip', 'packed/']) {
      assert.deepEqual(await readTicks(url + path), []);
    }
    assert.deepEqual(await readTicks(new URL('a.zip', url)), []);
    assert.deepEqual(
      requests.filter((path) => /hidden|idx|\?/.test(path)),
      [],
    );
  });
}

test('a server with no index needs a list', async (context) => {
  const { url } = await serve(context, SITE, { index: null });
  for (const [path, folder] of [
    ['runs/t', 'runs/t'],
    ['runs/t/', 'runs/t/'],
    ['runs/t/metadata', 'runs/t/'],
  ]) {
    const message = new RegExp(
      `${folder}: the folder cannot be listed: the server answered 404.*pass a list`,
    );
    await assert.rejects(openTrace(url + path), { name: 'TraceError', message });
  }
  const streams = STREAMS.map((path) => `${url + path}?signature=1`);
  assert.deepEqual(await readTicks([`${url}runs/t/metadata`, ...streams]), []);
  assert.deepEqual(await readTicks(streams, { metadata: `${url}runs/t/metadata` }), []);
});

test('streams are read on demand, also from an archive that is not compressed', async (context) => {
  const files = { metadata, stream: tickStream(30_000) };
  const served = await serve(context, {
    ...files,
    'p/a.tar': tar(files),
    'p/a.zip': zip(files, { isStored: true }),
  });
  for (const path of ['metadata', 'p/a.tar', 'p/a.zip']) {
    served.bytes = 0;
    const trace = await openTrace(served.url + path);
    assert.equal((await trace.events().next()).value.name, 'tick');
    trace.close();
    assert.ok(served.bytes < files.stream.length / 2, `${path}: ${served.bytes}`);
  }
});

for (const [habits, reason] of [
  [{ ignoresRange: true }, 'does not serve ranges'],
  [{ compresses: true }, 'gives no usable ranges'],
]) {
  test(`a server that ${reason} is downloaded from, with one warning`, async (context) => {
    const { url } = await serve(context, SITE, habits);
    for (const path of ['runs/', 'a.zip']) {
      const [{ severity, message }, ...others] = await readTicks(url + path);
      assert.deepEqual([severity, others], ['warning', []]);
      assert.match(message, new RegExp(`${reason}.*downloaded whole`));
    }
  });
}

test('downloads that overlap stay apart', async (context) => {
  const { url } = await serve(context, ticks(4000), { ignoresRange: true });
  const trace = await openTrace(url);
  let count = 0;
  for await (const events of trace.batches())
    assert.ok(events.every(({ payload }) => payload.count === count++));
  assert.equal(count, 800_000);
});

test('a file that changes is not mixed with its old self', async (context) => {
  for (const change of [
    (files) => Object.assign(files, { stream: tickStream(4001) }),
    (_, headers) => Object.assign(headers, { etag: '"2"' }),
  ]) {
    const [files, headers] = [{ metadata, stream: tickStream(4000) }, { etag: '"1"' }];
    const trace = await openTrace((await serve(context, files, { headers })).url);
    change(files, headers);
    await assert.rejects(trace.count(), /changed on the server/);
  }
});

test('links that lead out of the folder are not followed', async (context) => {
  const other = await serve(context, SITE);
  const links = [
    `${other.url}runs/t/even`,
    '/a.zip',
    '../../a.zip',
    '%2e%2e/x',
    'x%2f..%2f..%2fy',
    '//[',
    'mailto:x',
  ];
  const index = (names) => INDEXES.html(names) + links.map((link) => `<a href='${link}'>`).join('');
  const { url, requests } = await serve(context, SITE, { index });
  assert.deepEqual(await readTicks(`${url}runs/t/`), []);
  assert.deepEqual(
    [other.requests, requests.filter((path) => !/^\/runs\/t\/(?!x)/.test(path))],
    [[], []],
  );
});

test('folders without end meet a limit', async (context) => {
  const many = Array.from({ length: 20_001 }, (_, name) => `${name}`);
  for (const [names, message] of [
    [['deeper/'], /more than 16 levels/],
    [many, /more than 20000 files/],
  ]) {
    const { url } = await serve(context, {}, { intercept: () => [200, {}, INDEXES.html(names)] });
    await assert.rejects(openTrace(url), { name: 'TraceError', message });
  }
});

test("the caller's fetch makes every request, and secrets stay out of messages", async (context) => {
  const intercept = ({ headers }) => (headers.authorization === 'open' ? undefined : [401, {}]);
  const { url } = await serve(context, SITE, { intercept });
  const message = `${url}a.zip: cannot be read: the server answered 401 Unauthorized`;
  await assert.rejects(openTrace(`${url}a.zip?token=secret`), { message });
  await assert.rejects(
    openTrace(url.replace('//', '//user:secret@')),
    (error) => !error.message.includes('secret'),
  );
  const own = (url, init) =>
    fetch(url, { ...init, headers: { ...init.headers, authorization: 'open' } });
  assert.deepEqual(await readTicks(`${url}runs/`, { fetch: own }), []);
});

test('archives whose URLs differ only in the query are both read', async (context) => {
  const intercept = ({ url }) => [
    200,
    {},
    zip(url.endsWith('1') ? { metadata, s: even } : { metadata, s: odd }),
  ];
  const { url } = await serve(context, {}, { intercept });
  await readTicks([`${url}get?id=1`, `${url}get?id=2`]);
});

test('a signal ends the wait for a silent server', async (context) => {
  const controller = new AbortController();
  const intercept = () => {
    controller.abort();
    return [];
  };
  const { url } = await serve(context, {}, { intercept });
  await assert.rejects(openTrace(`${url}a.zip`, { signal: controller.signal }), {
    name: 'AbortError',
  });
});
