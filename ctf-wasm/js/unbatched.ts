/**
 * Gives the items of `batches` one by one. It is not a generator, because yielding an event from
 * one costs nearly as much as decoding it.
 */
export class Unbatched<Item> implements AsyncIterableIterator<Item> {
  readonly #batches: AsyncGenerator<Item[], void>;
  readonly #isValid: () => boolean;
  #batch: Item[] = [];
  #taken = 0;
  #isDone = false;
  #refill: Promise<void> | undefined;

  /** Once `isValid` is false, the batch in hand is dropped, so that `batches` can say why. */
  constructor(batches: AsyncGenerator<Item[], void>, isValid: () => boolean) {
    this.#batches = batches;
    this.#isValid = isValid;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<Item>> {
    const isInHand = !this.#refill && this.#hasItem();
    return isInHand ? Promise.resolve(this.#take()) : this.#nextAfterRefill();
  }

  async return(): Promise<IteratorResult<Item>> {
    this.#isDone = true;
    await this.#batches.return();
    return { done: true, value: undefined };
  }

  #hasItem(): boolean {
    return this.#taken < this.#batch.length && !this.#isDone && this.#isValid();
  }

  #take(): IteratorResult<Item> {
    return { done: false, value: this.#batch[this.#taken++] as Item };
  }

  /** Calls that overlap share one refill, and resume in their order. */
  async #nextAfterRefill(): Promise<IteratorResult<Item>> {
    do {
      this.#refill ??= this.#fetch().finally(() => {
        this.#refill = undefined;
      });
      await this.#refill;
      if (this.#hasItem()) return this.#take();
    } while (!this.#isDone);
    return { done: true, value: undefined };
  }

  async #fetch(): Promise<void> {
    const { done, value } = await this.#batches.next();
    this.#batch = value ?? [];
    this.#taken = 0;
    this.#isDone ||= done === true;
  }
}
