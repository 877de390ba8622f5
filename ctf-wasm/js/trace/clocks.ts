// Moves the clocks of traces that have just been opened.

import type { Alignment, ClockOptions, Placement, Shift } from '../api/clocks.js';
import type { Problem } from '../api/events.js';
import { rejectUnknownOptions, rulesOf, textsOf } from '../api/options.js';
import { fileProblem } from '../api/problem.js';
import { withRulesErrors } from '../api/rules-error.js';
import type { Work } from '../jobs/work.js';
import { bindings } from '../wasm/load.js';

export const CLOCK_OPTIONS = ['anchor', 'shifts', 'align', 'rules'];

const HOW_TO_ALIGN =
  'align them with the option `anchor`, `shifts` or `align`, ' +
  'or leave them as they are with `shifts: [{ offset: 0 }]`';

/** As `src/full/aligner.rs` writes it. */
interface AlignedRecord extends Omit<Alignment, 'placements'> {
  readonly placements: readonly [Omit<Placement, 'text'>, string][];
}

/** As `src/full/aligner.rs` reads it. */
export function timingOf({ anchor, shifts = [], align, rules }: ClockOptions) {
  if (!Array.isArray(shifts))
    throw new TypeError('`shifts` is an array of { trace, offset, driftPpm }');
  return {
    anchor: anchor === true,
    shifts: shifts.map(shiftOf),
    align: textsOf('align', align),
    rules: rulesOf(rules),
  };
}

function shiftOf(shift: Shift): [string | undefined, bigint, number] {
  rejectUnknownOptions(shift, ['trace', 'offset', 'driftPpm']);
  const { trace, offset = 0, driftPpm = 0 } = shift;
  if (typeof (trace ?? '') !== 'string' || typeof driftPpm !== 'number')
    throw new TypeError("a shift's `trace` is a string, and its `driftPpm` a number");
  return [trace, offsetOf(offset), driftPpm];
}

function offsetOf(offset: bigint | number | string): bigint {
  if (typeof offset === 'string') return bindings().parseMoment(offset)[0];
  if (typeof offset !== 'bigint' && !Number.isSafeInteger(offset))
    throw new TypeError(
      `${offset}: an offset is exact nanoseconds (a bigint), or text like '-1.5ms'`,
    );
  // The bindings take only 128 bits, so a larger offset becomes one that they refuse as too large.
  const nanoseconds = BigInt(offset);
  return nanoseconds === BigInt.asIntN(128, nanoseconds) ? nanoseconds : 1n << 126n;
}

export async function alignClocks(
  work: Work,
  timing: ReturnType<typeof timingOf>,
): Promise<Alignment> {
  const { decoder } = work;
  const job = decoder.start((traces) => traces.aligner(timing));
  try {
    while (await work.share(job, () => work.canGoOn)) work.advance(job.progress());
    const record: AlignedRecord = withRulesErrors(() => work.check().retime(job));
    return { ...record, placements: record.placements.map(([its, text]) => ({ ...its, text })) };
  } finally {
    decoder.stop(job);
  }
}

export function clockProblems({ warnings, hiddenWraps, unrelated }: Alignment): Problem[] {
  const messages = [
    ...warnings,
    ...hiddenWraps,
    ...(unrelated === undefined ? [] : [`${unrelated}; ${HOW_TO_ALIGN}`]),
  ];
  return messages.map((message) => ({
    ...fileProblem('', message),
    severity: 'warning',
    kind: 'clock',
  }));
}
