// The trace inside this page, and the page without it.

import { END, filesIn, PIECES, PROGRAMS } from './exported-page.js';
import { type Input, inputOf } from './input.js';

let input: Promise<Input> | undefined;

export function embeddedInput(): Promise<Input> | undefined {
  input ??= document.querySelector(PIECES) ? read() : undefined;
  return input;
}

async function read(): Promise<Input> {
  const { files, programs, problems } = await filesIn(document);
  return { ...(await inputOf(files, problems)), programs };
}

/** The viewer's own text. A page on file:// cannot fetch itself. */
export function ownPage(): string {
  const page = document.createElement('html');
  page.lang = document.documentElement.lang;
  page.append(document.head.cloneNode(true), document.body.cloneNode(true));
  page.querySelector('#app')?.replaceChildren();
  for (const element of page.querySelectorAll(
    `${PIECES}, ${PROGRAMS}, ${END}, meta[name="trace-listing"], meta[name="live-capture"]`,
  )) {
    element.remove();
  }
  return `<!doctype html>\n${page.outerHTML}\n`;
}
