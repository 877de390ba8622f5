// The page's end of a worker, which has one trace open.

import { fileProblem } from 'ctf-wasm/unstable';
import { HELPER_WORKER } from './helper/protocol.js';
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
  #helpers: Worker[] = [];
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
      if ('helperPorts' in data) return this.#replaceHelpers(data.helperPorts, source);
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
    for (const worker of [this.#worker, ...this.#helpers]) worker.terminate();
  }

  /** On a page from disk, Chromium lets no worker start another. */
  #replaceHelpers(ports: readonly MessagePort[], source: Source | LiveSource): void {
    for (const helper of this.#helpers) helper.terminate();
    this.#helpers = ports.map((port) => {
      const helper = new Worker(workerUrl, { name: HELPER_WORKER });
      helper.onerror = () => this.#send({ hasHelperFailed: true });
      helper.postMessage(source, [port]);
      return helper;
    });
  }

  #send(message: ToWorker, handedOver: Transferable[] = []): void {
    this.#worker.postMessage(message, handedOver);
  }
}
