// The worker. It opens one trace, and does all the decoding.

import type { Trace } from 'ctf-wasm';
import {
  fileProblem,
  isArrivals,
  isFailedRead,
  messageOf,
  metadataTextsOf,
  openTrace,
  queriesOf,
  RulesError,
  TraceError,
} from 'ctf-wasm/unstable';
import SAMPLE from '../../../fixtures/sample.tar.xz';
import { hasStreams } from '../capture.js';
import { startDecoder } from '../decoder.js';
import { HelperPool } from '../helper/pool.js';
import type {
  Answer,
  LiveSource,
  Opened,
  Source,
  Status,
  ToPage,
  Topic,
  ToWorker,
} from '../protocol.js';
import { toSource } from '../source.js';
import { buffersOf } from '../timeline/boxes.js';
import { type Answerers, answerers } from './answers.js';
import { LiveRun } from './live.js';
import { Scheduler } from './scheduler.js';
import { StreamProgress } from './stream-progress.js';

/** More rows than a screen shows. */
const HEAD_ROWS = 100;
/** A growing trace is looked at no more often than it can be drawn. */
const FRAME_MS = 16;
/** The user is waiting for these, and they are quick, so other work waits for them. */
const URGENT: readonly Topic[] = ['page', 'position', 'locate', 'isMatch', 'pictures', 'detail'];
/** These come only from an action of the user, so each also retries a read that has failed. */
const DELIBERATE: readonly Topic[] = ['setFilter', 'locate', 'export'];
/** A capture's files may have been removed or joined since they were listed, so it tries by itself. */
const LIVE_RETRY_MS = 1000;

const aborters = new Map<number, AbortController>();
let helpers: HelperPool | undefined;
let session: { readonly answers: Answerers; readonly scheduler: Scheduler } | undefined;

/** The decoder's functions are compiled when they are first called, so it reads a trace in advance. */
async function warmUp(signal: AbortSignal): Promise<void> {
  await startDecoder();
  const trace = await openTrace(SAMPLE, { signal });
  try {
    await queriesOf(trace).read({}, HEAD_ROWS, { signal });
    await trace.summary({ signal });
  } finally {
    trace.close();
  }
}

/** Aborted once there is a real trace, which should not wait. */
const warming = new AbortController();
// Whatever goes wrong will do so again with the real trace, and be reported then.
warmUp(warming.signal).catch(() => undefined);

function send(message: ToPage, transfer: Transferable[] = []): void {
  postMessage(message, { transfer });
}

function tell(status: Status): void {
  send({ status });
}

function fail(cause: unknown): void {
  const failure =
    cause instanceof TraceError
      ? { problems: cause.problems, texts: metadataTextsOf(cause) }
      : { problems: [fileProblem('', messageOf(cause))], texts: [] };
  tell({ failure: { ...failure, isFault: cause instanceof WebAssembly.RuntimeError } });
}

async function describe(trace: Trace, clockMistake?: string): Promise<Opened> {
  const queries = queriesOf(trace);
  const { dialects, paths, streamCount, streamsByName, bytes, clock, hasDrift, leftOutRuns } =
    queries;
  const problems = queries.problems.concat(leftOutRuns ?? []);
  const head = await queries.read({}, HEAD_ROWS);
  const clocks = {
    clock,
    hasDrift,
    clockMistake,
    alignment: trace.alignment,
    hasArrivals: queries.files.some(isArrivals),
  };
  return { dialects, paths, streamCount, streamsByName, bytes, problems, head, ...clocks };
}

function start(trace: Trace, progress?: StreamProgress): Scheduler {
  const scheduler = new Scheduler(queriesOf(trace), tell);
  session = { scheduler, answers: answerers(trace, scheduler, progress, tell) };
  return scheduler;
}

async function open(what: Source): Promise<void> {
  warming.abort();
  const { source, options } = toSource(what);
  await startDecoder();
  const onProgress = (unpacked: number) => tell({ unpacked });
  const openWith = (clocks = {}) => openTrace(source, { ...options, ...clocks, onProgress });
  let clockMistake: string | undefined;
  // A mistake in the form for clocks must not take the trace away, and the form with it.
  const trace = await openWith(what.clocks).catch((cause) => {
    if (!what.clocks || !(cause instanceof RangeError || cause instanceof RulesError)) throw cause;
    clockMistake = cause instanceof RulesError ? `the rules, ${cause.message}` : cause.message;
    return openWith();
  });
  const opened = await describe(trace, clockMistake);
  helpers = new HelperPool(queriesOf(trace), what, (ports) => send({ helperPorts: ports }, ports));
  const scheduler = start(trace);
  void scheduler.untilCounted.then(() => helpers?.close());
  tell({ opened });
  await scheduler.run();
}

async function follow(what: LiveSource): Promise<void> {
  await startDecoder();
  await decodeRun(new LiveRun(what, tell));
}

async function decodeRun(run: LiveRun): Promise<void> {
  const first = await openRun(run);
  if (!first) return;
  let { trace, growth, opened } = first;
  const queries = queriesOf(trace);
  const progress = new StreamProgress(queries, tell);
  const scheduler = start(trace, progress);
  tell({ opened });
  scheduler.run().catch(fail);
  for (let [hasFailed, triedAt] = [false, 0]; ; growth = await run.next()) {
    const [started, { files, isLast }] = [performance.now(), growth];
    try {
      const isReshaped = await scheduler.grow(() => queries.grow(files, isLast), isLast);
      progress.look(isLast);
      if (isReshaped || hasFailed || opened.head.length < HEAD_ROWS) {
        opened = await describe(trace);
        tell({ opened });
      }
      if (isReshaped || isLast || started - triedAt >= LIVE_RETRY_MS) {
        triedAt = started;
        scheduler.tryAgain();
      }
      if (isLast) return;
      hasFailed = false;
    } catch (cause) {
      if (!scheduler.noteFailedRead(cause)) throw cause;
      hasFailed = true;
    }
    await sleep(hasFailed ? LIVE_RETRY_MS : FRAME_MS - (performance.now() - started));
  }
}

/** Gives nothing if the run ends with no stream. */
async function openRun(run: LiveRun) {
  for (;;) {
    const growth = await run.next();
    const hasStream = hasStreams(Object.keys(growth.files));
    if (!hasStream && growth.isLast) return undefined;
    if (!hasStream) continue;
    warming.abort();
    let trace: Trace | undefined;
    try {
      trace = await openTrace(growth.files);
      await queriesOf(trace).grow(growth.files, false);
      return { trace, growth, opened: await describe(trace) };
    } catch (cause) {
      trace?.close();
      if (growth.isLast || !isFailedRead(cause)) throw cause;
      await sleep(LIVE_RETRY_MS);
    }
  }
}

async function sleep(milliseconds: number): Promise<void> {
  if (milliseconds > 0) await new Promise((resolve) => setTimeout(resolve, milliseconds));
}

async function answer(id: number, topic: Topic, question: unknown): Promise<void> {
  const aborter = new AbortController();
  const release = URGENT.includes(topic) ? session?.scheduler.hold() : undefined;
  aborters.set(id, aborter);
  if (DELIBERATE.includes(topic)) session?.scheduler.tryAgain();
  try {
    const answer = await session?.answers[topic](question as never, aborter.signal);
    send(
      { id, answer },
      topic === 'pictures' && answer ? buffersOf(answer as Answer<'pictures'>) : [],
    );
  } catch (cause) {
    // After a trap, the decoder's memory cannot be trusted.
    if (cause instanceof WebAssembly.RuntimeError) fail(cause);
    session?.scheduler.noteFailedRead(cause);
    send({ id, error: messageOf(cause) });
  } finally {
    aborters.delete(id);
    release?.();
  }
}

addEventListener('message', ({ data }: MessageEvent<ToWorker>) => {
  if ('open' in data) ('live' in data.open ? follow(data.open) : open(data.open)).catch(fail);
  else if ('abort' in data) aborters.get(data.abort)?.abort();
  else if ('hasHelperFailed' in data) helpers?.close();
  else void answer(data.id, data.topic, data.question);
});
