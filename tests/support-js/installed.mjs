// The package as its users get it: the tarball, unpacked outside the checkout.

import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT, writeFolder } from './traces.mjs';

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const tarball = join(ROOT, `dist/ctf-wasm-${version}.tgz`);

export const PROJECT = writeFolder({
  'package.json': '{ "private": true }',
  'entries.mjs':
    "export * from 'ctf-wasm'; export { queriesOf } from 'ctf-wasm/unstable'; export * as lite from 'ctf-wasm/lite';",
});
const home = join(PROJECT, 'node_modules/ctf-wasm');
mkdirSync(home, { recursive: true });
execFileSync('tar', ['-xzf', tarball, '--strip-components=1', '-C', home]);

/** Gives the same files and the command's link, but takes much longer. */
export function installWithNpm() {
  rmSync(home, { recursive: true });
  execFileSync('npm', ['install', '--offline', '--no-audit', '--loglevel=error', tarball], {
    cwd: PROJECT,
  });
}

export const {
  openTrace,
  diffTraces,
  followTrace,
  createDecoder,
  createDecoderStream,
  toJSON,
  FilterError,
  RulesError,
  TraceError,
  queriesOf,
  lite,
} = await import(pathToFileURL(join(PROJECT, 'entries.mjs')));

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** All the events of a source, and its problems. */
export async function readAll(source, options) {
  const trace = await openTrace(source, options);
  const events = await collect(trace.events());
  trace.close();
  return { events, problems: trace.problems };
}
