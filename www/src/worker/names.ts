// Names addresses by as many of the user's ELF files as can be used.

import type { Program, Trace } from 'ctf-wasm';
import { queriesOf, TraceError } from 'ctf-wasm/unstable';
import type { ProgramFile, ProgramTrouble } from '../protocol.js';
import { blobOf } from '../source.js';

export async function applyPrograms(
  trace: Trace,
  programs: readonly ProgramFile[],
  signal: AbortSignal,
): Promise<ProgramTrouble[]> {
  const { paths } = queriesOf(trace);
  const refused = programs
    .filter(
      ({ trace: folder }) => folder && !paths.some((its) => `${its}/`.startsWith(`${folder}/`)),
    )
    .map(({ path }) => refusal(path, 'the trace beside it could not be opened'));
  for (;;) {
    const usable = programs.filter(({ path }) => !refused.some((its) => its.path === path));
    try {
      const outcomes = await trace.nameAddresses(usable.map(programOf), { signal });
      const doubts = outcomes.flatMap(({ file: path, warning: message }) =>
        message === undefined ? [] : ({ path, severity: 'warning', message } as const),
      );
      return [...refused, ...doubts];
    } catch (cause) {
      const problem = cause instanceof TraceError ? cause.problems[0] : undefined;
      if (!problem || !usable.some(({ path }) => path === problem.file)) throw cause;
      refused.push(refusal(problem.file, problem.message));
    }
  }
}

function refusal(path: string, message: string): ProgramTrouble {
  return { path, severity: 'error', message };
}

/** It is named by its path, since two boards can each have a `zephyr.elf`. */
function programOf({ path, file, trace, base }: ProgramFile): Program {
  const blob = blobOf(path, file);
  const elf = { name: path, size: blob.size, slice: blob.slice.bind(blob) };
  return { elf, trace, base };
}
