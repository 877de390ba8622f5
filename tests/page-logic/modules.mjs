// The page's modules that need no browser, bundled for Node.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { ROOT, writeFolder } from '../support-js/traces.mjs';

export async function importPage(...modules) {
  const outfile = join(writeFolder({}), 'page.mjs');
  const exports = modules.map((module) => `export * from './${module}.js';`);
  const contents = [...exports, "export { loadDecoder } from 'ctf-wasm/unstable';"].join('\n');
  await build({
    stdin: { contents, resolveDir: join(ROOT, 'www/src') },
    bundle: true,
    format: 'esm',
    outfile,
  });
  const page = await import(pathToFileURL(outfile));
  await page.loadDecoder(readFileSync(join(ROOT, 'dist/package/ctf.wasm')));
  return page;
}
