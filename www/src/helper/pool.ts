// The helpers of the trace's worker, for as long as it builds the index of a large trace.

import type { Queries, ScanOrder } from 'ctf-wasm/unstable';
import type { Source } from '../protocol.js';
import type { FromHelper } from './protocol.js';

/** Each takes some 50 MB while it works. */
const HELPERS = 2;
/** The browser needs cores of its own to deliver the bytes. With fewer, helpers only slow it. */
const FEWEST_CORES = 4;
/** A browser can end a worker without a word. */
const PATIENCE_MS = 10_000;

/** Each helper opens the source again, which must not mean unpacking or downloading it. */
function isOnDisk({ files }: Queries, source: Source): boolean {
  const local = 'files' in source ? source.files.filter(([, file]) => file instanceof Blob) : [];
  const paths = new Set(local.map(([path]) => path));
  return files.every(({ path }) => paths.has(path));
}

export class HelperPool {
  readonly #ports: MessagePort[] = [];
  readonly #waiting = new Map<number, (result: Uint8Array) => void>();
  readonly #askPage: (ports: MessagePort[]) => void;

  /** It asks the page for no helpers unless the index has use for them. */
  constructor(queries: Queries, source: Source, askPage: (ports: MessagePort[]) => void) {
    this.#askPage = askPage;
    if (!(navigator.hardwareConcurrency >= FEWEST_CORES && isOnDisk(queries, source))) return;
    if (!queries.useHelpers(HELPERS, (order) => this.#scan(order))) return;
    askPage(Array.from({ length: HELPERS }, () => this.#connect()));
  }

  /** Gives the helper's end. */
  #connect(): MessagePort {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }: MessageEvent<FromHelper>) =>
      this.#waiting.get(data.id)?.(data.result);
    this.#ports.push(port1);
    return port2;
  }

  async #scan(order: ScanOrder): Promise<Uint8Array> {
    const port = this.#ports[order.id % this.#ports.length];
    if (!port) return new Uint8Array();
    const { promise, resolve } = Promise.withResolvers<Uint8Array>();
    const timer = setTimeout(() => this.close(), PATIENCE_MS);
    this.#waiting.set(order.id, resolve);
    port.postMessage(order);
    return promise.finally(() => {
      clearTimeout(timer);
      this.#waiting.delete(order.id);
    });
  }

  /** The index then does the rest itself. */
  close(): void {
    if (this.#ports.splice(0).length > 0) this.#askPage([]);
    for (const resolve of this.#waiting.values()) resolve(new Uint8Array());
  }
}
