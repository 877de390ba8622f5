// The worker. It opens one trace, and does all the decoding.

import { openTrace, TraceError } from 'ctf-wasm';
import wasm from 'ctf-wasm/ctf.wasm';
import { fileProblem, messageOf, metadataTextsOf, queriesOf } from 'ctf-wasm/unstable';
import SAMPLE from '../../../fixtures/sample.tar.xz';
import type { Source, Status, ToPage, Topic, ToWorker } from '../protocol.js';
import { type Answerers, answerers } from './answers.js';
import { Background } from './background.js';
import { toSource } from './source.js';

/** More than a screen has. */
const HEAD_ROWS = 100;
/** The user is waiting for these, and they are quick, so other work waits for them. */
const URGENT: readonly Topic[] = ['page', 'pictures', 'detail'];

const aborters = new Map<number, AbortController>();
let session: { readonly answers: Answerers; readonly background: Background } | undefined;

/** The decoder's functions are compiled when they are first called, so it reads a trace in advance. */
async function warmUp(): Promise<void> {
  const trace = await openTrace(SAMPLE, { wasm });
  await queriesOf(trace).read({}, HEAD_ROWS);
  await trace.summary();
  trace.close();
}

// Whatever goes wrong will do so again with the real trace, and be reported then.
const warmedUp = warmUp().catch(() => undefined);

function send(message: ToPage): void {
  postMessage(message);
}

function tell(status: Status): void {
  send({ status });
}

function fail(cause: unknown): void {
  const failure =
    cause instanceof TraceError
      ? { problems: cause.problems, texts: metadataTextsOf(cause) }
      : { problems: [fileProblem('', messageOf(cause))], texts: [] };
  tell({ failure });
}

async function open(what: Source): Promise<void> {
  const [{ source, options }] = await Promise.all([toSource(what), warmedUp]);
  const onProgress = (unpacked: number) => tell({ unpacked });
  const trace = await openTrace(source, { ...options, wasm, onProgress });
  const queries = queriesOf(trace);
  const { dialects, streamCount, files, clock } = queries;
  const problems = [...trace.problems];
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const head = await queries.read({}, HEAD_ROWS);
  const background = new Background(queries, tell);
  session = { background, answers: answerers(trace, background, tell) };
  tell({ opened: { dialects, streamCount, bytes, problems, head, clock } });
  await background.run();
}

async function answer(id: number, topic: Topic, question: unknown): Promise<void> {
  const aborter = new AbortController();
  const release = URGENT.includes(topic) ? session?.background.hold() : undefined;
  aborters.set(id, aborter);
  try {
    send({ id, answer: await session?.answers[topic](question as never, aborter.signal) });
  } catch (cause) {
    // After a trap, the decoder's memory cannot be trusted.
    if (cause instanceof WebAssembly.RuntimeError) fail(cause);
    send({ id, error: messageOf(cause) });
  } finally {
    aborters.delete(id);
    release?.();
  }
}

addEventListener('message', ({ data }: MessageEvent<ToWorker>) => {
  if ('open' in data) open(data.open).catch(fail);
  else if ('abort' in data) aborters.get(data.abort)?.abort();
  else void answer(data.id, data.topic, data.question);
});
