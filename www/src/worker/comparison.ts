// Sets the open trace, other traces or saved statistics side by side.

import type { Comparison, Trace } from 'ctf-wasm';
import { diffTraces, mostBaselineBytes, openTrace } from 'ctf-wasm/unstable';
import type { Question, RunSource } from '../protocol.js';
import { blobOf, toSource } from '../source.js';
import { applyPrograms } from './names.js';

export async function compareRuns(
  open: Trace,
  { runs, ...questions }: Question<'comparison'>,
  signal: AbortSignal,
): Promise<Comparison> {
  const [opened, notes] = [[] as Trace[], new Set<string>()];

  async function sideOf(run: RunSource): Promise<Trace | Uint8Array> {
    if (run === 'open') return open;
    if ('saved' in run) {
      const start = blobOf(...run.saved).slice(0, mostBaselineBytes() + 1);
      return new Uint8Array(await start.arrayBuffer());
    }
    const { source, options } = toSource(run.source);
    const trace = await openTrace(source, { ...options, signal });
    opened.push(trace);
    for (const { path, message } of await applyPrograms(trace, run.programs, signal))
      notes.add(`${path}: ${message}`);
    return trace;
  }

  try {
    const [before, after] = [await sideOf(runs[0]), await sideOf(runs[1])];
    const comparison = await diffTraces(before, after, { ...questions, signal });
    return { ...comparison, notes: [...comparison.notes, ...notes] };
  } finally {
    for (const trace of opened) trace.close();
  }
}
