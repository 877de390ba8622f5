// Reads the symbols of ELF files, and gives them to the traces.

import { rejectUnknownOptions } from '../api/options.js';
import { fileProblem } from '../api/problem.js';
import type { ElfFile, NamedProgram, Program } from '../api/programs.js';
import { TraceError } from '../api/trace-error.js';
import { isFileBytes } from '../files/contents.js';
import type { SourceFile } from '../files/files.js';
import type { Host } from '../files/host.js';
import type { Session } from '../files/session.js';
import type { Symbols } from '../generated/bindings.js';
import { answer } from '../jobs/job.js';
import type { Work } from '../jobs/work.js';
import { isAddress, loneFile } from '../sources/roots.js';
import { fileAt } from '../sources/source.js';
import { bindings } from '../wasm/load.js';

const EXPECTED =
  'a program is the path, the URL or the bytes of an ELF file, or { elf, trace, base }';

/** If any is refused, the traces keep the names that they had. */
export async function nameAddresses(
  host: Host,
  session: Session,
  work: Work,
  given: readonly (ElfFile | Program)[],
): Promise<NamedProgram[]> {
  const [tables, outcomes]: [Symbols[], NamedProgram[]] = [[], []];
  try {
    for (const { elf, trace, base } of given.map(programOf)) {
      const loadedAt = base === undefined ? base : addressOf(base);
      const file = isAddress(elf)
        ? await work.wait(fileAt(host.locate(elf), session, 'an ELF file'))
        : loneFile(elf, 'program');
      const symbols = await readSymbols(work, file, trace, loadedAt);
      tables.push(symbols);
      const warning = await work.calculate<string | undefined>((traces) =>
        traces.searchNames(symbols, file.path),
      );
      outcomes.push({ file: file.path, warning });
    }
    work.check().nameAddresses(tables.map((symbols) => symbols.shared()));
    work.decoder.hasNames = tables.length > 0;
    return outcomes;
  } finally {
    for (const symbols of tables) symbols.free();
  }
}

export function addressOf(value: bigint | number): bigint {
  const address = Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof address === 'bigint' && address === BigInt.asUintN(64, address)) return address;
  throw new RangeError(`${value}: an address is a whole number of up to 64 bits, with no sign`);
}

function programOf(given: ElfFile | Program): Program {
  const isFile = (its: unknown): its is ElfFile => isAddress(its) || isFileBytes(its);
  if (isFile(given)) return { elf: given };
  if (!isFile(given?.elf) || typeof (given.trace ?? '') !== 'string') throw new TypeError(EXPECTED);
  rejectUnknownOptions(given, ['elf', 'trace', 'base']);
  return given;
}

async function readSymbols(
  work: Work,
  file: SourceFile,
  trace: string | undefined,
  base: bigint | undefined,
): Promise<Symbols> {
  const reader = new (bindings().ElfReader)(file.size);
  try {
    for (let request = reader.step(); request; request = reader.step()) {
      reader.fill(await work.wait(answer(request, [file])));
    }
    return reader.symbols(file.path, trace, base);
  } catch (cause) {
    const isRefusal = typeof cause === 'string' && work.canGoOn;
    throw isRefusal ? new TraceError(fileProblem(file.path, cause)) : cause;
  } finally {
    reader.free();
  }
}
