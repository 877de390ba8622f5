import type { Problem } from 'ctf-wasm';
import { decodeText, isShown, messageOf } from 'ctf-wasm/unstable';
import type { LiveCapture } from '../capture.js';
import { startDecoder } from '../decoder.js';
import type { InputFile, ProgramFile, Source } from '../protocol.js';
import { filesInDropped, isPage } from './exported-page.js';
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
const TABLES = 'span|plot|thread|object|pair|name|context|heap|fault|timer|assert';
/** A table under its heading, or written inline. */
const PART_OF_RULES = RegExp(
  String.raw`^\s*(\[+\s*(${TABLES})\s*\]|(${TABLES})\s*=\s*(\[\s*(#.*\n\s*)*)?\{|builtin\s*=)`,
  'm',
);

/** Hidden files are left out, a loose `.toml` file may be rules, ELF files name addresses, and an exported page has a trace. */
export async function inputOf(
  chosen: readonly InputFile[],
  problems: readonly Problem[] = [],
): Promise<Input> {
  await startDecoder();
  const all = chosen.filter(([path]) => isShown(path));
  const programs = await programsAmong(all);
  const taken = new Set(programs.map(({ file }) => file));
  const rest = all.filter(([, file]) => !taken.has(file));
  const [rulesFile, rules] = (await rulesAmong(rest)) ?? [];
  const files = rest.filter((file) => file !== rulesFile);
  const [only] = files;
  if (only && files.length === 1 && isPage(only)) {
    const inner = await filesInDropped(only[1] as File);
    const input = await inputOf(inner.files, [...problems, ...inner.problems]);
    return { ...input, rules: rules ?? input.rules, programs: [...programs, ...inner.programs] };
  }
  const names = [...new Set(files.map(([path]) => path.split('/')[0]))];
  return {
    name: names.length > MOST_NAMED ? `${names.length} items` : names.join(', '),
    source: all.length > 0 && files.length === 0 ? undefined : { files },
    problems,
    programs,
    rules,
  };
}

/** Among other files it must look like rules, since it may be some tool's configuration. */
async function rulesAmong(files: readonly InputFile[]): Promise<[InputFile, string] | undefined> {
  for (const file of files.filter(([path]) => /^[^/]*\.toml$/i.test(path))) {
    const text = await readText(file[1] as File);
    if (files.length === 1 || PART_OF_RULES.test(text)) return [file, text];
  }
  return undefined;
}

export function pickedFiles(picked: readonly File[]): InputFile[] {
  return picked.map((file) => [file.webkitRelativePath || file.name, file]);
}

export async function readText(file: File): Promise<string> {
  await startDecoder();
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return decodeText(bytes);
  } catch (cause) {
    throw new Error(`${file.name}: ${messageOf(cause)}`);
  }
}
