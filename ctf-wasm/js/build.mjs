// Builds dist/package from the TypeScript here and the generated bindings.

import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const here = fileURLToPath(new URL('.', import.meta.url));
const root = join(here, '../..');
const esm = join(root, 'dist/package');
const cjs = join(esm, 'cjs');
const declarations = join(root, 'dist/declarations');

/** The modules that the entry points' declarations refer to. */
const DECLARED = [
  'index',
  'lite',
  'api',
  'clock-types',
  'layout-types',
  'program-types',
  'column-types',
  'convert-types',
  'device-types',
  'metadata-types',
  'filter-error',
  'json',
  'source-types',
  'trace-error',
  'unstable',
  'queries',
  'anatomy-types',
  'lane-types',
  'rules-error',
  'statistics-types',
  'metadata-texts',
  'problem',
  'names',
  'directory-handle',
  'blob-output',
  'format-names',
  'recorder',
];

const liteBindings = {
  name: 'lite-bindings',
  setup: (bundler) =>
    bundler.onResolve({ filter: /generated\/bindings\.js$/ }, () => ({
      path: join(here, 'generated/lite/bindings.js'),
    })),
};

function bundle(names, options) {
  const entryPoints = names.map((name) => join(here, `${name}.ts`));
  const common = { bundle: true, target: 'es2022', platform: 'node', absWorkingDir: root };
  return build({ entryPoints, ...common, ...options });
}

rmSync(esm, { recursive: true, force: true });
mkdirSync(cjs, { recursive: true });

await bundle(['index', 'node', 'unstable'], { format: 'esm', outdir: esm });
await bundle(['lite', 'lite-node'], { format: 'esm', outdir: esm, plugins: [liteBindings] });
const commonJs = {
  format: 'cjs',
  outdir: cjs,
  // Both formats load the same modules, which are a folder up from here.
  define: { 'import.meta.url': 'packageUrl' },
  banner: {
    js: `'use strict';\nconst packageUrl = new URL('..', require('node:url').pathToFileURL(__filename));`,
  },
};
await bundle(['node', 'unstable'], commonJs);
await bundle(['lite-node'], { ...commonJs, plugins: [liteBindings] });
writeFileSync(join(cjs, 'package.json'), '{ "type": "commonjs" }\n');

execFileSync(
  join(root, 'node_modules/.bin/tsc'),
  ['--project', here, '--declaration', '--emitDeclarationOnly', '--outDir', declarations],
  { stdio: 'inherit' },
);
for (const name of DECLARED.map((module) => `${module}.d.ts`)) {
  for (const folder of [esm, cjs]) copyFileSync(join(declarations, name), join(folder, name));
}
rmSync(declarations, { recursive: true });

copyFileSync(join(here, 'generated/lite/bindings_bg.wasm'), join(esm, 'ctf-lite.wasm'));
// Last, because make takes this file for the whole package.
copyFileSync(join(here, 'generated/bindings_bg.wasm'), join(esm, 'ctf.wasm'));
