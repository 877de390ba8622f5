// The page's end of the worker that captures.

import type { Problem } from 'ctf-wasm';
import { fileProblem } from 'ctf-wasm/unstable';
import { workerUrl } from '../client.js';
import { CAPTURE_WORKER, type FromCapture, type Settings, type ToCapture } from './protocol.js';
import { CapturePublisher } from './stored-source.js';

export interface Connection {
  readonly source: CapturePublisher;
  stop(): void;
}

/** Gives the problems if the capture cannot begin. `signal` counts only until it has. */
export function connect(
  settings: Settings,
  signal: AbortSignal,
): Promise<Connection | { readonly problems: readonly Problem[] }> {
  const { promise, resolve } = Promise.withResolvers<Awaited<ReturnType<typeof connect>>>();
  const worker = new Worker(workerUrl, { name: CAPTURE_WORKER });
  const send = (message: ToCapture) => worker.postMessage(message);
  const askBeforeLeaving = (event: Event) => event.preventDefault();
  let source: CapturePublisher | undefined;

  /** It also lets go of the board, whatever state that is in. */
  function finish() {
    worker.terminate();
    removeEventListener('beforeunload', askBeforeLeaving);
  }

  function fail(problems: readonly Problem[]) {
    finish();
    if (!source) return resolve({ problems });
    const advice = problems[0]?.message ?? null;
    const { latest } = source;
    source.update({
      ...latest,
      state: { ...latest.state, ending: 'failed', advice, bytesPerSecond: 0 },
    });
  }

  signal.addEventListener('abort', () => source || fail([]));
  worker.onerror = ({ message }) =>
    fail([fileProblem('', message || 'the capture could not start')]);
  worker.onmessage = ({ data }: MessageEvent<FromCapture>) => {
    if ('failed' in data) return fail(data.failed);
    if (source) source.update(data.capture);
    else {
      source = new CapturePublisher(data.capture);
      addEventListener('beforeunload', askBeforeLeaving);
      // Otherwise the browser may delete captures when the disk runs low.
      void navigator.storage.persist().catch(() => false);
      resolve({ source, stop: () => send({ stop: true }) });
    }
    if (data.capture.state.ending !== null) finish();
  };
  send({ start: settings, id: crypto.randomUUID() });
  return promise;
}
