// The page's end of a worker, which has one trace open.

import { fileProblem } from 'ctf-wasm/unstable';
import type {
  Answer,
  LiveSource,
  Question,
  Source,
  Status,
  ToPage,
  Topic,
  ToWorker,
} from './protocol.js';

export const workerUrl = URL.createObjectURL(
  new Blob([`const DECODER_GZIP = '${DECODER_GZIP}';`, WORKER_SOURCE], { type: 'text/javascript' }),
);

/** Started early, so that it has compiled the decoder by the time that a trace is dropped. */
let spare: Worker | undefined = new Worker(workerUrl);

/** A capture can bring news faster than the page can draw it. New events wait for no frame to start. */
function paced(onStatus: (status: Status) => void): (status: Status) => void {
  let news: Status | undefined;
  let [isFrameAsked, hasDelivered] = [false, false];
  const deliver = () => {
    if (news) onStatus(news);
    news = undefined;
  };
  const onFrame = () => {
    deliver();
    [isFrameAsked, hasDelivered] = [false, false];
  };
  return (status) => {
    news = { ...news, ...status };
    if (!isFrameAsked) requestAnimationFrame(onFrame);
    isFrameAsked = true;
    if (!status.totals || hasDelivered) return;
    hasDelivered = true;
    deliver();
  };
}

export class Client {
  readonly #worker = spare ?? new Worker(workerUrl);
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  #lastId = 0;

  constructor(source: Source | LiveSource, onStatus: (status: Status) => void) {
    spare = undefined;
    const tell = 'live' in source ? paced(onStatus) : onStatus;
    this.#worker.onerror = ({ message }) => {
      const problems = [fileProblem('', message || 'the decoder could not start')];
      onStatus({ failure: { problems, texts: [], isFault: true } });
    };
    this.#worker.onmessage = ({ data }: MessageEvent<ToPage>) => {
      if ('status' in data) return tell(data.status);
      const waiting = this.#waiting.get(data.id);
      this.#waiting.delete(data.id);
      if ('error' in data) waiting?.reject(new Error(data.error));
      else waiting?.resolve(data.answer);
    };
    this.#send(
      { open: source },
      'live' in source && 'port' in source.live ? [source.live.port] : [],
    );
  }

  ask<Name extends Topic>(
    topic: Name,
    question: Question<Name>,
    signal?: AbortSignal,
  ): Promise<Answer<Name>> {
    const [id, waiting] = [++this.#lastId, Promise.withResolvers<unknown>()];
    this.#waiting.set(id, waiting);
    this.#send({ id, topic, question });
    const abort = () => this.#send({ abort: id });
    if (signal?.aborted) abort();
    else signal?.addEventListener('abort', abort);
    return waiting.promise as Promise<Answer<Name>>;
  }

  /** Cancels all its work, and returns all its memory. */
  close(): void {
    this.#worker.terminate();
  }

  #send(message: ToWorker, handedOver: Transferable[] = []): void {
    this.#worker.postMessage(message, handedOver);
  }
}
