import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support-js/traces.mjs';

const inDocs = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));

/** The text of each page of the manual, by its path. */
export const PAGES = new Map(
  ['README.md', ...inDocs.map((name) => `docs/${name}`)].map((path) => [
    path,
    readFileSync(join(ROOT, path), 'utf8'),
  ]),
);

/** All but the tutorial, whose commands follow on from each other and have a test of their own. */
export const REFERENCE_PAGES = new Map([...PAGES].filter(([path]) => path !== 'docs/tutorial.md'));

/** The commands for the two programs in each of a page's shell blocks. */
export function commandBlocks(text) {
  return [...text.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) =>
    block
      .replaceAll('\\\n', ' ')
      .split('\n')
      .map((line) => line.replace(/ +# .*| \|\| \{$/, '').trim())
      .filter((line) => /^(ctf|hw-bridge) /.test(line)),
  );
}
