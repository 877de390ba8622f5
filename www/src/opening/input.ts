import type { Problem } from 'ctf-wasm';
import type { LiveCapture } from '../live/capture.js';
import type { InputFile, ProgramFile, Source } from '../protocol.js';
import { programsAmong } from './programs.js';

/** What the user chose to open. */
export interface Input {
  readonly name: string;
  /** With neither of these there are only rules or programs, for the trace that is open. */
  readonly source?: Source | undefined;
  readonly live?: LiveCapture;
  /** What could not be listed. */
  readonly problems: readonly Problem[];
  readonly rules?: string | undefined;
  readonly programs?: readonly ProgramFile[] | undefined;
}

const MOST_NAMED = 3;

/** A loose `.toml` file among them is taken for rules, and ELF files name addresses. */
export async function inputOf(
  all: readonly InputFile[],
  problems: readonly Problem[] = [],
): Promise<Input> {
  const rulesFile = all.find(([path]) => /^[^/]*\.toml$/i.test(path));
  const programs = await programsAmong(all);
  const taken = new Set(programs.map(({ file }) => file));
  const files = all.filter((file) => file !== rulesFile && !taken.has(file[1]));
  const names = [...new Set(files.map(([path]) => path.split('/')[0]))];
  return {
    name: names.length > MOST_NAMED ? `${names.length} items` : names.join(', '),
    source: all.length > 0 && files.length === 0 ? undefined : { files },
    problems,
    programs,
    rules: rulesFile && (await readText(rulesFile[1] as File)),
  };
}

export function pickedFiles(picked: readonly File[]): InputFile[] {
  return picked.map((file) => [file.webkitRelativePath || file.name, file]);
}

/** PowerShell and Notepad may have saved it as UTF-16. */
export async function readText(file: Blob): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { 255: 'utf-16le', 254: 'utf-16be' }[bytes[0] ?? 0];
  return new TextDecoder(encoding).decode(bytes);
}
