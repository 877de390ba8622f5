// The answer of `ctf diff`.

import type { Comparison, DiffOptions } from '../api/comparison.js';
import { bytesOf, rejectUnknownOptions } from '../api/options.js';
import { fileProblem, messageOf } from '../api/problem.js';
import { withRulesErrors } from '../api/rules-error.js';
import { TraceError } from '../api/trace-error.js';
import type { Host } from '../files/host.js';
import type { ComparedRun } from '../generated/bindings.js';
import { questionsOf } from '../reading/analyses.js';
import { bindings, load } from '../wasm/load.js';
import { BASELINE_OPTIONS, COMPARED_RUN, OpenedTrace } from './trace.js';

const SIDES = ['before', 'after'];

export async function diff(
  host: Host,
  sides: readonly [unknown, unknown],
  { wasm, ...options }: DiffOptions,
): Promise<Comparison> {
  rejectUnknownOptions(options, [...BASELINE_OPTIONS, 'wasm']);
  await load(host, wasm);
  const runs: ComparedRun[] = [];
  try {
    for (const [index, side] of sides.entries()) {
      const onProgress = (done: number) => options.onProgress?.((index + done) / 2);
      runs.push(
        side instanceof OpenedTrace
          ? await side[COMPARED_RUN]({ ...options, onProgress }, index === 0)
          : savedRun(side, SIDES[index] ?? ''),
      );
    }
    const [before, after] = runs as [ComparedRun, ComparedRun];
    return withRulesErrors(() => before.compare(after, questionsOf(options)));
  } finally {
    for (const run of runs) run.free();
  }
}

function savedRun(side: unknown, name: string): ComparedRun {
  if (typeof side !== 'string' && !(side instanceof Uint8Array)) {
    throw new TypeError(
      `\`${name}\` is an open trace, or the text or the bytes of saved statistics`,
    );
  }
  const { ComparedRun } = bindings();
  try {
    // One more byte than the limit gets the refusal, and the rest need no copy.
    return ComparedRun.saved(
      (bytesOf(side) as Uint8Array).subarray(0, ComparedRun.mostBytes() + 1),
    );
  } catch (cause) {
    if (cause instanceof WebAssembly.RuntimeError) throw cause;
    throw new TraceError(fileProblem(name, messageOf(cause)));
  }
}
