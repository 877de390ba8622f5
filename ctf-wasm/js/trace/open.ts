import { rejectUnknownOptions } from '../api/options.js';
import type { OpenOptions, TraceSource } from '../api/sources.js';
import type { Trace } from '../api/trace.js';
import { untilAborted } from '../async/waits.js';
import type { Host } from '../files/host.js';
import { Session } from '../files/session.js';
import { Decoder } from '../jobs/decoder.js';
import { ProblemLog } from '../jobs/problem-log.js';
import { Work } from '../jobs/work.js';
import { listSource } from '../sources/source.js';
import { load } from '../wasm/load.js';
import { alignClocks, CLOCK_OPTIONS, timingOf } from './clocks.js';
import { OpenedTrace } from './trace.js';

const OPTIONS = [
  'dialect',
  'key',
  'metadata',
  'fetch',
  'onProgress',
  'signal',
  'wasm',
  ...CLOCK_OPTIONS,
];

export async function open(host: Host, source: TraceSource, options: OpenOptions): Promise<Trace> {
  rejectUnknownOptions(options, OPTIONS);
  const { signal } = options;
  signal?.throwIfAborted();
  const session = new Session(host.createStore, options);
  const abort = () => session.close(signal?.reason);
  signal?.addEventListener('abort', abort);
  let decoder: Decoder | undefined;
  try {
    await load(host, options.wasm);
    const timing = timingOf(options);
    const listing = await untilAborted(listSource(host, session, source, options), session.signal);
    session.progress = 1;
    session.signal.throwIfAborted();
    decoder = await Decoder.open(listing, options, session.signal);
    const onProgress = (fraction: number) => session.tellAligned(fraction);
    const work = new Work(decoder, new ProblemLog([]), { signal: session.signal, onProgress });
    const alignment = await alignClocks(work, timing);
    session.tellAligned(1);
    session.signal.throwIfAborted();
    return new OpenedTrace(host, session, decoder, alignment);
  } catch (cause) {
    // Whatever else went wrong after an abort came of it.
    const reason = session.signal.aborted ? session.signal.reason : cause;
    decoder?.close();
    session.close();
    throw reason;
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}
