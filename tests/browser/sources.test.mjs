import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { tar, zip } from '../support-js/archives.mjs';
import { browser } from '../support-js/page/page-test.mjs';
import { Viewer } from '../support-js/page/viewer.mjs';
import { serve } from '../support-js/server.mjs';
import { ROOT, ticks, writeFolder } from '../support-js/traces.mjs';

test('dropped archives show their events', async () => {
  const { metadata, even, odd } = ticks(3000);
  const folder = writeFolder({
    'a.zip': zip({ metadata, even }),
    'b.tgz': gzipSync(tar({ metadata, odd })),
  });
  const viewer = await Viewer.open(browser);
  await viewer.drop(join(folder, 'a.zip'), join(folder, 'b.tgz'));
  assert.equal(await viewer.eventCount(), 600_000);
  await viewer.goTo(599_999);
  assert.equal((await viewer.row(599_999)).payload, 'count=599998');
  assert.deepEqual(viewer.errors, []);
});

test('a page reads relative URLs, and those of an origin that allows it', async (context) => {
  const files = ticks(40);
  const packaged = (name) => readFileSync(join(ROOT, 'dist/package', name));
  const pages = {
    '/': [200, { 'content-type': 'text/html' }, '<!doctype html>'],
    '/index.js': [200, { 'content-type': 'text/javascript' }, packaged('index.js')],
    '/ctf.wasm': [200, { 'content-type': 'application/wasm' }, packaged('ctf.wasm')],
  };
  const own = await serve(context, { 'a.zip': zip(files) }, { intercept: ({ url }) => pages[url] });
  const headers = { 'access-control-allow-origin': '*' };
  const page = await browser.newPage();
  await page.goto(own.url);
  const read = (source) =>
    page.evaluate(async (source) => {
      const { openTrace } = await import('/index.js');
      // Playwright cannot pass on an error that holds a bigint.
      const trace = await openTrace(source).catch(({ message }) =>
        Promise.reject(new Error(message)),
      );
      let count = 0;
      for await (const _ of trace.events()) count++;
      return [count, trace.problems.length];
    }, source);
  assert.deepEqual(await read('a.zip'), [8000, 0]);
  assert.deepEqual(await read((await serve(context, files, { headers })).url), [8000, 0]);
  assert.deepEqual(
    await read((await serve(context, files, { headers, compresses: true })).url),
    [8000, 1],
  );
  await assert.rejects(
    read((await serve(context, files)).url),
    /may not allow this origin \(CORS\)/,
  );
});
