// Builds dist/package from the TypeScript here and the generated bindings, in two steps: `full` is
// all that the viewer needs, and `rest` adds the lite module and the declarations.

import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, transform } from 'esbuild';

const here = fileURLToPath(new URL('.', import.meta.url));
const root = join(here, '../..');
const esm = join(root, 'dist/package');
const cjs = join(esm, 'cjs');
const declarations = join(root, 'dist/declarations');

const ONLY_INSTANCE = 'wasm = instance.exports;';

/** Supplies `bind.js`: the bindings that were generated in `folder`, as the body of a function. */
async function bindingsIn(folder) {
  const generated = readFileSync(join(here, folder, 'bindings.js'), 'utf8');
  if (generated.split(ONLY_INSTANCE).length !== 2) {
    throw new Error(`wasm-bindgen no longer writes \`${ONLY_INSTANCE}\` once`);
  }
  const { code } = await transform(
    generated.replace(ONLY_INSTANCE, 'wasm = adopt(instance.exports, module);'),
    { format: 'iife', globalName: 'bound' },
  );
  const contents = `export function bind(adopt) {\n${code}\nreturn bound;\n}`;
  const setup = (bundler) => {
    bundler.onResolve({ filter: /^\.\/bind\.js$/ }, ({ path }) => ({ path, namespace: 'bind' }));
    bundler.onLoad({ filter: /./, namespace: 'bind' }, () => ({ contents }));
  };
  return { plugins: [{ name: 'bind', setup }] };
}

function bundle(names, options) {
  const entryPoints = names.map((name) => join(here, `${name}.ts`));
  const common = { bundle: true, target: 'es2022', platform: 'node', absWorkingDir: root };
  return build({ entryPoints, ...common, ...options });
}

const commonJs = {
  format: 'cjs',
  outdir: cjs,
  // Both formats load the same modules, which are a folder up from here.
  define: { 'import.meta.url': 'packageUrl' },
  banner: {
    js: `'use strict';\nconst packageUrl = new URL('..', require('node:url').pathToFileURL(__filename));`,
  },
};

/** Only the declarations that the entry points refer to are shipped. */
function writeDeclarations() {
  execFileSync(
    join(root, 'node_modules/.bin/tsc'),
    ['--project', here, '--declaration', '--emitDeclarationOnly', '--outDir', declarations],
    { stdio: 'inherit' },
  );
  const shipped = new Set(['index.d.ts', 'lite.d.ts', 'unstable.d.ts']);
  // A loop over a set also visits what it adds.
  for (const name of shipped) {
    for (const folder of [esm, cjs]) cpSync(join(declarations, name), join(folder, name));
    const text = readFileSync(join(declarations, name), 'utf8');
    for (const [, path] of text.matchAll(/['"](\.[\w./-]+)\.js['"]/g)) {
      shipped.add(join(dirname(name), `${path}.d.ts`));
    }
  }
  rmSync(declarations, { recursive: true });
}

// Each step copies its module last, because make takes that file for the whole step.
if (process.argv[2] === 'full') {
  rmSync(esm, { recursive: true, force: true });
  const full = await bindingsIn('generated');
  await bundle(['index', 'node', 'unstable'], { format: 'esm', outdir: esm, ...full });
  await bundle(['node', 'unstable'], { ...commonJs, ...full });
  writeFileSync(join(cjs, 'package.json'), '{ "type": "commonjs" }\n');
  cpSync(join(here, 'generated/bindings_bg.wasm'), join(esm, 'ctf.wasm'));
} else {
  const lite = await bindingsIn('generated/lite');
  await bundle(['lite', 'lite-node'], { format: 'esm', outdir: esm, ...lite });
  await bundle(['lite-node'], { ...commonJs, ...lite });
  writeDeclarations();
  cpSync(join(here, 'generated/lite/bindings_bg.wasm'), join(esm, 'ctf-lite.wasm'));
}
