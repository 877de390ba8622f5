/** Items that are at hand. */
export interface Batch<Item> {
  take(): Item | undefined;
}

/**
 * Gives the items of `batches` one by one. It is not a generator, because yielding an event from
 * one costs nearly as much as decoding it.
 */
export class Unbatched<Item> implements AsyncIterableIterator<Item> {
  readonly #batches: AsyncGenerator<Batch<Item>, void>;
  readonly #isValid: () => boolean;
  #batch: Batch<Item> | undefined;
  #isDone = false;
  #refill: Promise<void> | undefined;

  /** Once `isValid` is false, the batch in hand is dropped, so that `batches` can say why. */
  constructor(batches: AsyncGenerator<Batch<Item>, void>, isValid: () => boolean) {
    this.#batches = batches;
    this.#isValid = isValid;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<Item>> {
    const value = this.#refill ? undefined : this.#take();
    return value === undefined ? this.#nextAfterRefill() : Promise.resolve({ done: false, value });
  }

  async return(): Promise<IteratorResult<Item>> {
    this.#isDone = true;
    await this.#batches.return();
    return { done: true, value: undefined };
  }

  #take(): Item | undefined {
    return !this.#isDone && this.#isValid() ? this.#batch?.take() : undefined;
  }

  /** Calls that overlap share one refill, and resume in their order. */
  async #nextAfterRefill(): Promise<IteratorResult<Item>> {
    do {
      this.#refill ??= this.#fetch().finally(() => {
        this.#refill = undefined;
      });
      await this.#refill;
      const value = this.#take();
      if (value !== undefined) return { done: false, value };
    } while (!this.#isDone);
    return { done: true, value: undefined };
  }

  async #fetch(): Promise<void> {
    const { done, value } = await this.#batches.next();
    this.#batch = value ?? undefined;
    this.#isDone ||= done === true;
  }
}
