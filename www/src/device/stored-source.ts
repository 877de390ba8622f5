// A stored capture for the viewer's worker. States come over a port, and bytes from storage.

import type { CaptureSource, CaptureState } from '../capture.js';
import { readStored, type StoredCapture } from './storage.js';

export function portSource(port: MessagePort): CaptureSource {
  let id = '';
  const waiting: ((state: CaptureState) => void)[] = [];
  port.onmessage = ({ data }: MessageEvent<Pick<StoredCapture, 'id' | 'state'>>) => {
    id = data.id;
    for (const resolve of waiting.splice(0)) resolve(data.state);
  };
  return {
    next: () =>
      new Promise((resolve) => {
        if (waiting.push(resolve) === 1) port.postMessage(null);
      }),
    read: (run, name, offset, length) => readStored(id, run, name, offset, length),
  };
}

/** The page's end of the ports. It answers only when asked, so nothing piles up for a busy worker. */
export class CapturePublisher {
  #latest: StoredCapture;
  /** The replies owed to ports that have the latest state and wait for the next. */
  readonly #waiting: (() => void)[] = [];

  constructor(first: StoredCapture) {
    this.#latest = first;
  }

  get latest(): StoredCapture {
    return this.#latest;
  }

  update(capture: StoredCapture): void {
    this.#latest = capture;
    for (const answer of this.#waiting.splice(0)) answer();
  }

  openPort(): MessagePort {
    const { port1: own, port2: theirs } = new MessageChannel();
    let given: StoredCapture | undefined;
    const answer = () => {
      given = this.#latest;
      own.postMessage({ id: given.id, state: given.state });
    };
    own.onmessage = () => (given === this.#latest ? this.#waiting.push(answer) : answer());
    return theirs;
  }
}
