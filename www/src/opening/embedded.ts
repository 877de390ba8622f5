// A trace inside the page, as `export/embedder.rs` writes it; and the page without it.

import { BlobOutput, fileProblem } from 'ctf-wasm/unstable';
import type { ProgramFile } from '../protocol.js';
import { unpack } from '../unpack.js';
import { type Input, inputOf } from './input.js';

const PIECES = 'script[type="application/x-ctf"]';
const PROGRAMS = 'script[type="application/x-ctf-program"]';
const END = 'script[type="application/x-ctf-end"]';
const SYMBOLS = '.symbols/';
const CUT_SHORT = 'this page is cut short or damaged, so some of its trace is missing';

let input: Promise<Input> | undefined;

export function embeddedInput(): Promise<Input> | undefined {
  input ??= document.querySelector(PIECES) ? read() : undefined;
  return input;
}

async function read(): Promise<Input> {
  const output = new BlobOutput();
  let isWhole = document.querySelector(END) !== null;
  for (const piece of document.querySelectorAll<HTMLScriptElement>(PIECES)) {
    const bytes = await unpack(piece.text, 'deflate').catch(() => undefined);
    isWhole &&= bytes !== undefined;
    if (!bytes) break;
    await output.write(piece.dataset.path ?? '', Number(piece.dataset.offset), bytes);
    piece.remove();
  }
  const files = output.files().map(([path, blob]) => [path, new File([blob], path)] as const);
  const ofTrace = files.filter(([path]) => !path.startsWith(SYMBOLS));
  const input = await inputOf(ofTrace, isWhole ? [] : [fileProblem('', CUT_SHORT)]);
  return { ...input, programs: programsIn(new Map(files)) };
}

/** As `export/programs.rs` lists them. */
function programsIn(files: ReadonlyMap<string, File>): ProgramFile[] {
  return [...document.querySelectorAll<HTMLScriptElement>(PROGRAMS)].flatMap(({ dataset }) => {
    const { path = '', trace, base } = dataset;
    const file = files.get(dataset.file ?? '');
    return file ? { path, file, trace, base: base === undefined ? base : BigInt(base) } : [];
  });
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
