// Builds dist/viewer.html: the page, its worker and the decoder in one file. Also builds the
// command that serves it.

import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

const local = (path) => fileURLToPath(new URL(path, import.meta.url));

async function bundle(entry, options) {
  const { outputFiles } = await build({
    entryPoints: [local(entry)],
    bundle: true,
    minify: true,
    // A page on file:// cannot start a module worker.
    format: 'iife',
    target: 'es2022',
    write: false,
    ...options,
  });
  return outputFiles[0].text;
}

const hash = (text) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

const decoder = gzipSync(readFileSync(local('../dist/package/ctf.wasm')), { level: 9 });
// The page passes the decoder's bytes, so the package never looks for its own address.
const define = { 'import.meta.url': 'undefined' };
const worker = await bundle('src/worker-entry.ts', { loader: { '.xz': 'binary' }, define });
const script = await bundle('src/main.tsx', {
  loader: { '.xz': 'binary', '.toml': 'text' },
  define: { ...define, WORKER_SOURCE: JSON.stringify(worker) },
  banner: { js: `const DECODER_GZIP = '${decoder.toString('base64')}';` },
});
const style = await bundle('src/style.css');
const policy = [
  "default-src 'none'",
  `script-src ${hash(script)} 'wasm-unsafe-eval'`,
  `style-src ${hash(style)}`,
  'worker-src blob:',
  'img-src data:',
  // For `#url=`.
  'connect-src http: https:',
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');

await build({
  entryPoints: [local('server/main.ts')],
  outfile: local('../dist/ctf-wasm.js'),
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'es2022',
});

const parts = { policy, style, script };
const template = readFileSync(local('src/index.html'), 'utf8');
writeFileSync(
  local('../dist/viewer.html'),
  template.replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]),
);
