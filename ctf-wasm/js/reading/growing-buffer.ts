/** Room is made for no more than this many times the bytes so far, whatever they suggest. */
const LONGEST_LEAP = 16;
/** Up to this share of a finished buffer may stay unused. */
const SPARE = 0.25;

/** Bytes that are appended to, with as few copies as a guess at their final size allows. */
export class GrowingBuffer {
  readonly #zeros: number;
  #bytes: Uint8Array<ArrayBuffer>;
  #length: number;

  /** It starts with this many zeros. */
  constructor(zeros = 0) {
    [this.#zeros, this.#bytes, this.#length] = [zeros, new Uint8Array(zeros), zeros];
  }

  /** Room for `count` more bytes, after which this share of the work will have been done. */
  append(count: number, progress: number): Uint8Array {
    const [start, end] = [this.#length, this.#length + count];
    if (end > this.#bytes.length) {
      const expected = progress < 1 ? Math.max(1.1 / progress, 1.5) : 1;
      const larger = new Uint8Array(Math.ceil(end * Math.min(expected, LONGEST_LEAP)));
      larger.set(this.#bytes.subarray(0, start));
      this.#bytes = larger;
    }
    this.#length = end;
    return this.#bytes.subarray(start, end);
  }

  /** Gives the bytes as elements of this type, and starts again. */
  take<Elements>(Type: {
    readonly BYTES_PER_ELEMENT: number;
    new (buffer: ArrayBuffer, offset: number, length: number): Elements;
  }): Elements {
    const [bytes, length] = [this.#bytes, this.#length];
    [this.#bytes, this.#length] = [new Uint8Array(this.#zeros), this.#zeros];
    const { buffer } = length >= bytes.length * (1 - SPARE) ? bytes : bytes.slice(0, length);
    return new Type(buffer, 0, length / Type.BYTES_PER_ELEMENT);
  }
}
