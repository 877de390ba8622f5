import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { extname, join, relative } from 'node:path';
import { test } from 'node:test';
import { PROJECT } from '../support-js/installed.mjs';
import { assertExampleOutput, EXAMPLES } from '../support-js/manual.mjs';
import { browser } from '../support-js/page/page-test.mjs';
import { serve } from '../support-js/server.mjs';
import { POINTERS_ELF, ROOT, RTOS } from '../support-js/traces.mjs';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };
const SCRIPT = `${EXAMPLES}\nconsole.info('done');`;

function filesOf(folder, prefix = '') {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  const paths = entries
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(
    paths.map((path) => [prefix + relative(folder, path), readFileSync(path)]),
  );
}

/** What the page's script logs. */
async function outputOf(context, site, headers = {}) {
  const intercept = ({ url }) =>
    site[url.slice(1)] && [200, { 'content-type': TYPES[extname(url)] }, site[url.slice(1)]];
  const files = { ...filesOf(RTOS, 'boot/'), 'boot.elf': readFileSync(POINTERS_ELF) };
  const { url } = await serve(context, files, { intercept, headers });
  const page = await browser.newPage();
  // Playwright has no text for a `bigint`.
  await page.addInitScript(() => {
    const { log } = console;
    console.log = (...parts) =>
      log(...parts.map((part) => (typeof part === 'bigint' ? `${part}n` : part)));
  });
  let output = '';
  page.on('console', (line) => {
    if (line.type() === 'log') output += `${line.text()}\n`;
  });
  const failure = new Promise((resolve) => page.on('pageerror', resolve));
  const done = page.waitForEvent('console', (line) => line.type() === 'info').then(() => {});
  await page.goto(`${url}index.html`);
  assert.equal(await Promise.race([failure, done]), undefined);
  await page.close();
  return output;
}

function builtByVite(script) {
  writeFileSync(join(PROJECT, 'index.html'), '<script type="module" src="main.js"></script>');
  writeFileSync(join(PROJECT, 'main.js'), script);
  const options = { cwd: PROJECT, encoding: 'utf8' };
  assert.equal(
    execFileSync(join(ROOT, 'node_modules/.bin/vite'), ['build', '--logLevel', 'warn'], options),
    '',
  );
  return filesOf(join(PROJECT, 'dist'));
}

test("the manual's examples run from a Vite build", async (context) => {
  assertExampleOutput(await outputOf(context, builtByVite(SCRIPT)));
});

test('a Vite build of ctf-wasm/lite decodes, and has only the small module', async (context) => {
  const script = `import { createDecoder } from 'ctf-wasm/lite';
    const [metadata, stream] = await Promise.all(
      ['metadata', 'stream_0_1'].map(async (name) => (await fetch('boot/' + name)).bytes()));
    const decoder = await createDecoder({ metadata });
    console.log([...decoder.push(stream), ...decoder.end()].length);
    console.info('done');`;
  const site = builtByVite(script);
  assert.match(
    Object.keys(site)
      .filter((path) => path.endsWith('.wasm'))
      .join(),
    /^[^,]*ctf-lite[^,]*$/,
  );
  assert.match(await outputOf(context, site), /^[1-9]\d+\n$/);
});

test("the manual's examples run from a bare module, under a strict content policy", async (context) => {
  const site = {
    ...filesOf(join(PROJECT, 'node_modules/ctf-wasm/dist/package')),
    'index.html': '<script type="module" src="main.js"></script>',
    'main.js': SCRIPT.replace("'ctf-wasm'", "'./index.js'"),
  };
  const policy = "default-src 'self' 'wasm-unsafe-eval'";
  assertExampleOutput(await outputOf(context, site, { 'content-security-policy': policy }));
});
