import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../support-js/traces.mjs';
import { PAGES } from './pages.mjs';

function anchorsOf(text) {
  const headings = [...text.matchAll(/^#+ (.*)/gm)].map(([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, '').replaceAll(' ', '-'));
}

test('every link within the project leads somewhere', () => {
  const broken = [];
  for (const [page, text] of PAGES) {
    for (const [link, file, anchor] of text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const path = file ? posix.join(posix.dirname(page), file) : page;
      const exists = anchor
        ? anchorsOf(PAGES.get(path) ?? '').includes(anchor)
        : existsSync(join(ROOT, path));
      if (!exists) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
});

test('the README lists every page', () => {
  const readme = PAGES.get('README.md');
  const unlisted = [...PAGES.keys()].filter((page) => !readme.includes(`](${page})`));
  assert.deepEqual(unlisted, ['README.md']);
});
