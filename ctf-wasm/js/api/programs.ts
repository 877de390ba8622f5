// Names for addresses, from the programs that wrote the traces.

import type { Address, FileBytes } from './sources.js';

/** A linked program with its symbols: its path or URL, or its bytes. */
export type ElfFile = Address | FileBytes;

export interface Program {
  readonly elf: ElfFile;
  /** Keeps it to the traces in this folder. Leading parts of the path can be left out. */
  readonly trace?: string | undefined;
  /** What is added to its addresses. A position-independent program needs it, unless LTTng tells. */
  readonly base?: bigint | number | undefined;
}

export interface NamedProgram {
  /** Its path or its name. */
  readonly file: string;
  /** What is wrong, if it names nothing in the first million events. */
  readonly warning: string | undefined;
}
