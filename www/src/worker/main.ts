// The worker. It opens one trace, counts its events, and serves rows of the table.

import { openTrace, TraceError } from 'ctf-wasm';
import wasm from 'ctf-wasm/ctf.wasm';
import { fileProblem, messageOf, queriesOf } from 'ctf-wasm/unstable';
import type { InputFile, Request, Update } from '../messages.js';
import { RowWindow } from './row-window.js';
import { toSource } from './source.js';

let rowWindow: RowWindow | undefined;

function send(update: Update): void {
  postMessage(update);
}

async function open(files: readonly InputFile[]): Promise<void> {
  const trace = await openTrace(toSource(files), { wasm });
  const queries = queriesOf(trace);
  const { dialects, streamCount } = queries;
  const bytes = queries.files.reduce((sum, file) => sum + file.size, 0);
  rowWindow = new RowWindow(queries.rows, (rows) => send({ rows }));
  send({ overview: { dialects, streamCount, bytes, problems: trace.problems } });
  for await (const totals of queries.index()) {
    if (totals.isComplete || totals.events > 0) send({ totals });
  }
}

addEventListener('message', async ({ data }: MessageEvent<Request>) => {
  try {
    await (data.type === 'open' ? open(data.files) : rowWindow?.show(data.range));
  } catch (cause) {
    const isKnown = cause instanceof TraceError;
    send({ failure: isKnown ? cause.problems : [fileProblem('', messageOf(cause))] });
  }
});
