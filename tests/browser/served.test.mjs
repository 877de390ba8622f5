import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { captured, lackingBytes, lackingClass, printed } from '../support-js/captures.mjs';
import { installWithNpm, PROJECT } from '../support-js/installed.mjs';
import { expectLoss } from '../support-js/page/exporting.mjs';
import { browser } from '../support-js/page/page-test.mjs';
import { Viewer } from '../support-js/page/viewer.mjs';
import { silentCapture } from '../support-js/radios.mjs';
import {
  POINTERS,
  POINTERS_ELF,
  ROOT,
  TICK_METADATA,
  tickStream,
  ticks,
  writeFolder,
} from '../support-js/traces.mjs';

installWithNpm();

const COMMAND = join(PROJECT, 'node_modules/.bin/ctf-wasm');
const folder = writeFolder({ ...ticks(3), '.private': 'hidden', 'other/notes': 'no trace' }, 'run');
const servers = [];
process.on('exit', () => {
  for (const server of servers) server.kill();
});
after(() => {
  for (const server of servers) server.unref();
});

/** Starts the installed package's command, and gives the address that it prints. */
async function view(...args) {
  const server = spawn(COMMAND, ['view', ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  servers.push(server);
  const [announcement] = await Promise.race([once(server.stdout, 'data'), once(server, 'exit')]);
  server.stdout.unref();
  return /http:\/\/127\.0\.0\.1:\d+\//.exec(announcement)[0];
}

const url = await view(folder);

async function statusOf(path, headers) {
  const [response] = await once(get(url, { path, headers }), 'response');
  return response.resume().statusCode;
}

test('the served page has the trace open', async () => {
  const viewer = await Viewer.open(browser, { url });
  assert.equal(await viewer.eventCount(), 600);
  await viewer.goTo(600);
  assert.equal((await viewer.row(600)).payload, 'count=599');
  assert.deepEqual(viewer.errors, []);
});

test('the served page has names and arrival times', async () => {
  const traces = [POINTERS, writeFolder(silentCapture())];
  const viewer = await Viewer.open(browser, {
    url: await view(...traces, '--elf', POINTERS_ELF),
  });
  const { page, errors } = viewer;
  await page.getByText('function=main (0x201)').waitFor();
  await page.getByRole('button', { name: 'Clocks…' }).click();
  await page.getByLabel('Anchor').check();
  await page.getByRole('button', { name: 'Apply' }).click();
  await page.getByText('offset +1790000000.000').waitFor();
  assert.deepEqual(errors, []);
});

test('the served page has the gaps of a capture, and its undecodable packets', async () => {
  for (const folder of [lackingBytes(), lackingClass()].map((link) => captured(link))) {
    const viewer = await Viewer.open(browser, { url: await view(folder) });
    await expectLoss(viewer, printed(folder).length);
    assert.deepEqual(viewer.errors, []);
  }
});

test("the server gives out only the trace's files, under its own name", async () => {
  const { files } = await (await fetch(`${url}trace.json`)).json();
  assert.deepEqual(
    files.map((file) => file.path),
    ['run/even', 'run/metadata', 'run/odd'],
  );
  assert.equal(await statusOf('/files/0', { range: 'bytes=0-3' }), 206);
  assert.equal(await statusOf('/files/0', { range: 'bytes=0-99999' }), 416);
  assert.equal(await statusOf('/files/../.private'), 404);
  assert.equal(await statusOf('/trace.json', { host: 'elsewhere.invalid' }), 403);
});

test('the command takes a raw stream and rules', async () => {
  const files = {
    'dump.bin': tickStream(2),
    'm.txt': TICK_METADATA,
    'r.toml': '[[plot]]\nfield = "count"',
  };
  const home = writeFolder(files);
  const [raw, metadata, rules] = Object.keys(files).map((name) => join(home, name));
  const viewer = await Viewer.open(browser, {
    url: await view(raw, '--metadata', metadata, '--rules', rules),
  });
  assert.equal(await viewer.eventCount(), 200);
  assert.equal((await viewer.timeline.titles())[0], 'Plots: count');
});

test('the command says what is wrong', () => {
  const outcome = (program, ...args) => {
    const { status, stderr } = spawnSync(program, args, { cwd: PROJECT });
    return `${status} ${stderr}`;
  };
  const rules = join(writeFolder({ 'r.toml': '\n[[plot]]\nfield = "cuont"' }), 'r.toml');
  assert.match(outcome(COMMAND, 'view', writeFolder({})), /^1 error: .*no file named `metadata`/);
  assert.match(
    outcome(COMMAND, 'view', folder, '--rules', rules),
    /^1 error: .*r\.toml: line 3: .*`count`/s,
  );
  assert.match(
    outcome('npx', '--offline', 'ctf-wasm', 'view'),
    /^2 error: name a trace to view\n\nusage: /,
  );
});

test('the served page takes a drop of many files, whatever their names', async () => {
  const viewer = await Viewer.open(browser, { url });
  // A drop is lost if the element under it is replaced just before.
  await viewer.row(1);
  const streams = Array.from({ length: 150 }, (_, index) => [`cpu:${index}`, tickStream(1)]);
  await viewer.drop(
    writeFolder({ metadata: TICK_METADATA, ...Object.fromEntries(streams) }, 'many'),
  );
  await viewer.page.getByRole('heading', { name: 'many' }).waitFor();
  assert.equal(await viewer.eventCount(), 15_000);
});

test('the package loads as a plain module, with its decoder beside it', async () => {
  const page = await browser.newPage();
  await page.route(`${url}package/*`, (route) => {
    const path = new URL(route.request().url()).pathname;
    if (path.endsWith('/')) return route.fulfill({ contentType: 'text/html', body: '' });
    const contentType = path.endsWith('.js') ? 'text/javascript' : 'application/wasm';
    return route.fulfill({ contentType, body: readFileSync(join(ROOT, 'dist', path)) });
  });
  await page.goto(`${url}package/`);
  const payload = await page.evaluate(
    async ([metadata, stream]) => {
      const { openTrace } = await import('./index.js');
      const directory = await navigator.storage.getDirectory();
      for (const [name, bytes] of Object.entries({ metadata, stream: Uint8Array.from(stream) })) {
        const handle = await directory.getFileHandle(name, { create: true });
        await new Blob([bytes]).stream().pipeTo(await handle.createWritable());
      }
      return (await (await openTrace(directory)).events().next()).value.payload;
    },
    [TICK_METADATA, [...tickStream(1, { first: 42 })]],
  );
  assert.deepEqual(payload, { count: 42 });
});
