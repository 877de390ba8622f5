// A worker that opens the same files as the trace's own, and scans stretches of them for its index.

import { openTrace, type Queries, queriesOf, type ScanOrder } from 'ctf-wasm/unstable';
import { startDecoder } from '../decoder.js';
import type { Source } from '../protocol.js';
import { toSource } from '../source.js';
import type { FromHelper } from './protocol.js';

async function open(what: Source): Promise<Queries> {
  const { source, options } = toSource(what);
  await startDecoder();
  return queriesOf(await openTrace(source, options));
}

addEventListener('message', ({ data, ports: [port] }: MessageEvent<Source>) => {
  // Whatever goes wrong shows when the trace's worker reads those bytes itself.
  const opened = open(data).catch(() => undefined);
  port?.addEventListener('message', async ({ data: order }: MessageEvent<ScanOrder>) => {
    const scanned = await (await opened)?.scan(order).catch(() => undefined);
    const answer: FromHelper = { id: order.id, result: scanned ?? new Uint8Array() };
    port.postMessage(answer, [answer.result.buffer]);
  });
  port?.start();
});
