// The end of a growing file is read by the index, by each analysis and for each frame. This fetches
// each byte of it once.

const BLOCK_BYTES = 1 << 20;
const MOST_BLOCKS = 48;

type Read = (name: string, offset: number, length: number) => Promise<Uint8Array>;

interface Block {
  bytes: Uint8Array;
  /** How many of its bytes have come or been asked for. */
  length: number;
  ready: Promise<unknown>;
}

export class BlockCache {
  readonly #read: Read;
  /** The least recently used first. */
  readonly #blocks = new Map<string, Block>();

  constructor(read: Read) {
    this.#read = read;
  }

  /** `size` is the file's so far. */
  async read(name: string, size: number, offset: number, length: number): Promise<Uint8Array> {
    const parts: Promise<Uint8Array>[] = [];
    for (
      let start = offset - (offset % BLOCK_BYTES);
      start < offset + length;
      start += BLOCK_BYTES
    ) {
      const [from, to] = [
        Math.max(0, offset - start),
        Math.min(BLOCK_BYTES, offset + length - start),
      ];
      const block = this.#fetch(name, start, to, Math.min(BLOCK_BYTES, size - start));
      parts.push(block.ready.then(() => block.bytes.subarray(from, to)));
    }
    const pieces = await Promise.all(parts);
    if (pieces[0]?.length === length) return pieces[0];
    const whole = new Uint8Array(length);
    let filled = 0;
    for (const piece of pieces) {
      whole.set(piece, filled);
      filled += piece.length;
    }
    return whole;
  }

  /** A block that lacks any of its first `needed` bytes gets all that are `available`. */
  #fetch(name: string, start: number, needed: number, available: number): Block {
    const key = `${start} ${name}`;
    const block = this.#blocks.get(key) ?? {
      bytes: new Uint8Array(),
      length: 0,
      ready: Promise.resolve(),
    };
    this.#blocks.delete(key);
    this.#blocks.set(key, block);
    const [oldest = key] = this.#blocks.keys();
    if (this.#blocks.size > MOST_BLOCKS) this.#blocks.delete(oldest);
    if (block.length >= needed) return block;

    const had = block.length;
    const more = this.#read(name, start + had, available - had);
    block.length = available;
    block.ready = Promise.all([more, block.ready]).then(([bytes]) => append(block, had, bytes));
    block.ready.catch(() => this.#blocks.get(key) === block && this.#blocks.delete(key));
    return block;
  }
}

function append(block: Block, had: number, more: Uint8Array): void {
  if (had === 0) {
    block.bytes = more;
    return;
  }
  if (block.bytes.length < had + more.length) {
    const roomier = new Uint8Array(Math.min(BLOCK_BYTES, 2 * (had + more.length)));
    roomier.set(block.bytes.subarray(0, had));
    block.bytes = roomier;
  }
  block.bytes.set(more, had);
}
