// Reads events from a flat list of words. `src/flat_events.rs` writes them, and describes their order.

import type { Form } from './shape.js';

/** Takes one field off a batch. */
export type Read<Result> = (flat: FlatEvents) => Result;

export class FlatEvents {
  readonly #unsigned: BigUint64Array;
  readonly #signed: BigInt64Array;
  readonly #numbers: Float64Array;
  readonly #text: string;
  readonly #blobs: Uint8Array;
  #nextWord = 0;
  #nextCharacter = 0;
  #nextByte = 0;

  /** Of what `FlatEvents::to_js` gives. */
  constructor(parts: unknown[]) {
    [this.#unsigned, this.#text, this.#blobs] = parts as [BigUint64Array, string, Uint8Array];
    this.#signed = new BigInt64Array(this.room, 0, this.#unsigned.length);
    this.#numbers = new Float64Array(this.room, 0, this.#unsigned.length);
  }

  /** Where its words are. Once it has been read, another batch can use this. */
  get room(): ArrayBuffer {
    return this.#unsigned.buffer as ArrayBuffer;
  }

  get isAtEnd(): boolean {
    return this.#nextWord >= this.#numbers.length;
  }

  number(): number {
    return this.#numbers[this.#nextWord++] as number;
  }

  unsigned(): bigint {
    return this.#unsigned[this.#nextWord++] as bigint;
  }

  signed(): bigint {
    return this.#signed[this.#nextWord++] as bigint;
  }

  /** An integer of `words` words, from the least significant. */
  wide(words: number): bigint {
    const first = this.#nextWord;
    this.#nextWord += words;
    let value = this.#signed[this.#nextWord - 1] as bigint;
    for (let index = this.#nextWord - 2; index >= first; index--) {
      value = (value << 64n) | (this.#unsigned[index] as bigint);
    }
    return value;
  }

  labels(all: readonly string[]): string[] {
    const labels = [];
    for (let left = this.number(); left > 0; left--) labels.push(all[this.number()] as string);
    return labels;
  }

  text(): string {
    const start = this.#nextCharacter;
    this.#nextCharacter += this.number();
    return this.#text.slice(start, this.#nextCharacter);
  }

  blob(): Uint8Array {
    const start = this.#nextByte;
    this.#nextByte += this.number();
    return this.#blobs.slice(start, this.#nextByte);
  }
}

export const READ_INTEGER: Record<Form, Read<number | bigint>> = {
  number: (flat) => flat.number(),
  unsigned: (flat) => flat.unsigned(),
  signed: (flat) => flat.signed(),
  wide: (flat) => flat.wide(flat.number()),
};

/** Reads the selected option of a variant, or an optional. */
export function readChoice<Result>(options: Read<Result>[], absent: Result): Read<Result> {
  const reads = [() => absent, ...options];
  return (flat) => (reads[flat.number()] as Read<Result>)(flat);
}
