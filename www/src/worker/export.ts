// Makes the one file that a download can be.

import { downloadZip } from 'client-zip';
import type { Trace } from 'ctf-wasm';
import { FORMATS } from 'ctf-wasm/unstable';
import type { Answer, Question, Status } from '../protocol.js';

/** The page need not hear of every read. */
const PROGRESS_STEP = 0.01;

export async function exportFile(
  trace: Trace,
  { stem, range, ...options }: Question<'export'>,
  signal: AbortSignal,
  tell: (status: Status) => void,
): Promise<Answer<'export'>> {
  let told = -1;
  const onProgress = (exported: number) => {
    if (exported - told < PROGRESS_STEP) return;
    told = exported;
    tell({ exported });
  };
  const name = stem + FORMATS[options.to].ending;
  const [begin, end] = [range?.beginNs, range?.endNs];
  const { events } = await trace.count({ begin, end, filter: options.filter, signal });
  const { files, changes } = await trace.convert({
    ...options,
    name,
    begin,
    end,
    signal,
    onProgress,
  });
  const whole = files[name];
  if (whole) return { name, blob: whole, events, changes };
  const members = Object.entries(files).map(([name, input]) => ({ name, input }));
  return { name: `${stem}.zip`, blob: await downloadZip(members).blob(), events, changes };
}
