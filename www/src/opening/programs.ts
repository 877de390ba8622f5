// Tells the ELF files among what the user chose from the files of traces.

import { folderOf, isMetadata } from 'ctf-wasm/unstable';
import type { InputFile, ProgramFile } from '../protocol.js';

const USUAL_NAME = /\.(elf|axf)$/i;
const POSSIBLE_NAME = /(\.(out|debug|so(\.\d+)*)|(^|\/)vmlinux)$/i;
/** Each look costs about a millisecond, so among more files than this it goes by their names. */
const MOST_SNIFFED = 64;
const MAGIC = '\x7fELF';

/** The ELF files that are loose, at a folder's top, or beside metadata. Deeper ones are a build's. */
export async function programsAmong(files: readonly InputFile[]): Promise<ProgramFile[]> {
  const traces = files.filter(([path]) => isMetadata({ path })).map(([path]) => folderOf(path));
  const homes = new Set(traces);
  const near = files.filter(([path]) => path.split('/').length <= 2 || homes.has(folderOf(path)));
  const verdicts = await Promise.all(
    near.map(
      ([path, file]) =>
        USUAL_NAME.test(path) ||
        ((near.length <= MOST_SNIFFED || POSSIBLE_NAME.test(path)) && startsAsElf(file)),
    ),
  );
  return near
    .filter((_, index) => verdicts[index])
    .map(([path, file]) => {
      const folder = folderOf(path);
      const hasTrace = folder !== '' && traces.some((its) => `${its}/`.startsWith(`${folder}/`));
      return { path, file, trace: hasTrace ? folder : undefined };
    });
}

async function startsAsElf(file: InputFile[1]): Promise<boolean> {
  if ('url' in file) return false;
  // A file that cannot be read is reported when the trace is opened.
  const start = await file
    .slice(0, MAGIC.length)
    .arrayBuffer()
    .catch(() => undefined);
  return new TextDecoder().decode(start) === MAGIC;
}

/** The newer come first, so that they count where both have an address. */
export function withPrograms(
  older: readonly ProgramFile[],
  newer: readonly ProgramFile[] = [],
): readonly ProgramFile[] {
  return [...newer, ...older.filter(({ path }) => !newer.some((its) => its.path === path))];
}
