// The files inside a page, as `formats/html/embedder.rs` writes them.

import { BlobOutput, fileProblem } from 'ctf-wasm/unstable';
import type { InputFile, ProgramFile } from '../protocol.js';
import { unpack } from '../unpack.js';

export const PIECES = 'script[type="application/x-ctf"]';
export const PROGRAMS = 'script[type="application/x-ctf-program"]';
export const END = 'script[type="application/x-ctf-end"]';
/** Written so that it does not find itself, in the viewer that such a page has. */
const FIRST_TAG = /[<]script type="application\/x-ctf/;
const SYMBOLS = '.symbols/';
const CUT_SHORT = 'this page is cut short or damaged, so some of its trace is missing';

/** It empties the page of them. */
export async function filesIn(page: Document) {
  const output = new BlobOutput();
  let isWhole = page.querySelector(END) !== null;
  for (const piece of page.querySelectorAll<HTMLScriptElement>(PIECES)) {
    const bytes = await unpack(piece.text, 'deflate').catch(() => undefined);
    isWhole &&= bytes !== undefined;
    if (!bytes) break;
    await output.write(piece.dataset.path ?? '', Number(piece.dataset.offset), bytes);
    piece.remove();
  }
  const files = output.files().map(([path, blob]) => [path, new File([blob], path)] as const);
  return {
    files: files.filter(([path]) => !path.startsWith(SYMBOLS)),
    programs: programsIn(page, new Map(files)),
    problems: isWhole ? [] : [fileProblem('', CUT_SHORT)],
  };
}

/** As `formats/html/programs.rs` lists them. */
function programsIn(page: Document, files: ReadonlyMap<string, File>): ProgramFile[] {
  return [...page.querySelectorAll<HTMLScriptElement>(PROGRAMS)].flatMap(({ dataset }) => {
    const { path = '', trace, base } = dataset;
    const file = files.get(dataset.file ?? '');
    return file ? { path, file, trace, base: base === undefined ? base : BigInt(base) } : [];
  });
}

export function isPage([path, file]: InputFile): boolean {
  return /^[^/]*\.html?$/i.test(path) && file instanceof File;
}

/** Nothing of the file is run or loaded, and the viewer in it is not even parsed. */
export async function filesInDropped(file: File): ReturnType<typeof filesIn> {
  const text = await file.text();
  const start = text.search(FIRST_TAG);
  if (start < 0) throw new Error(`${file.name}: this page has no trace in it`);
  return filesIn(new DOMParser().parseFromString(text.slice(start), 'text/html'));
}
