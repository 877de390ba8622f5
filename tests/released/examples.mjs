// The code blocks of the manual of version 0.1.0, by page. They are what users have copied, so
// when one fails, mend the product and not the block.

import { readdirSync, readFileSync } from 'node:fs';

const FOLDER = new URL('examples/', import.meta.url);

export const PAGES = new Map(
  readdirSync(FOLDER).map((name) => [name, readFileSync(new URL(name, FOLDER), 'utf8')]),
);

export function blocksOf(page, language) {
  const blocks = PAGES.get(page).matchAll(/^```(\w+)\n(.*?)^```/gms);
  return [...blocks].filter(([, its]) => its === language).map(([, , code]) => code);
}
