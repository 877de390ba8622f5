// Room for what is unpacked or downloaded.

import { concurrencyLimit } from '../async/turns.js';

/** Bytes that only grow. */
export interface Store {
  append(bytes: Uint8Array): Promise<void>;
  read(offset: number, length: number): Promise<Uint8Array>;
  close(): void;
}

/** A store that is made on first use, and that several may append to. */
export class Scratch {
  readonly #create: () => Promise<Store>;
  readonly #inTurn = concurrencyLimit(1);
  #store: Promise<Store> | undefined;
  #size = 0;
  #isClosed = false;

  constructor(create: () => Promise<Store>) {
    this.#create = create;
  }

  get size(): number {
    return this.#size;
  }

  /** Returns where the bytes start. */
  append(bytes: Uint8Array): Promise<number> {
    return this.#inTurn(async () => {
      await (await this.#open()).append(bytes);
      this.#size += bytes.length;
      return this.#size - bytes.length;
    });
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    return length === 0 ? new Uint8Array() : (await this.#open()).read(offset, length);
  }

  close(): void {
    this.#isClosed = true;
    // One that could not be made has nothing to close.
    this.#store?.then(
      (store) => store.close(),
      () => {},
    );
    this.#store = undefined;
  }

  #open(): Promise<Store> {
    if (this.#isClosed) throw new Error('the trace is closed');
    this.#store ??= this.#create();
    return this.#store;
  }
}
