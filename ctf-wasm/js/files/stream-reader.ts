// Scanning Blobs through streams that stay open. In Chromium that is three times as fast as reading
// slice after slice, and it leaves no garbage.

import type { SourceFile } from './files.js';

/** Shorter reads are seeks and probes. */
const SHORTEST_SCAN = 256 << 10;
/** A scan steps over the padding of packets, and probes a little past its range. */
const SLACK = 64 << 10;
/** Each holds some megabytes. */
const MOST_SCANS = 8;

/** The buffers of scans that have ended. The collector would let tens of megabytes pile up. */
const spareBuffers: Uint8Array<ArrayBuffer>[] = [];
const MOST_SPARE_BUFFERS = 4;

class Scan {
  readonly #reader: ReadableStreamBYOBReader;
  #bytes = spareBuffers.pop() ?? new Uint8Array();
  /** The range that `#bytes` starts with. The stream is at its end. */
  #start: number;
  #end: number;

  constructor(stream: ReadableStream<Uint8Array>, offset: number) {
    this.#reader = stream.getReader({ mode: 'byob' });
    this.#start = this.#end = offset;
  }

  /** A probe must fit beside the last range, from which the scan is going to go on. */
  serves(offset: number, length: number): boolean {
    const limit =
      length < SHORTEST_SCAN ? this.#start + this.#bytes.length - length : this.#end + SLACK;
    return offset >= this.#start && offset <= limit;
  }

  /** Gives nothing if the stream ends too soon. */
  async read(offset: number, length: number): Promise<Uint8Array | undefined> {
    if (length >= SHORTEST_SCAN) this.#moveTo(Math.min(offset, this.#end), offset + length);
    while (this.#end < offset + length) {
      const room = this.#bytes.subarray(this.#end - this.#start, offset + length - this.#start);
      const { value } = await this.#reader.read(room);
      if (!value?.length) return undefined;
      // The read has moved the memory to another buffer.
      this.#bytes = new Uint8Array(value.buffer);
      this.#end += value.length;
    }
    return this.#bytes.subarray(offset - this.#start, offset - this.#start + length);
  }

  /** Drops what lies before `start`, and makes room up to `end`. */
  #moveTo(start: number, end: number): void {
    const kept = this.#bytes.subarray(start - this.#start, this.#end - this.#start);
    const needed = Math.max(end, this.#end) - start + SLACK;
    if (this.#bytes.length < needed) this.#bytes = new Uint8Array(needed + SLACK);
    this.#bytes.set(kept);
    this.#start = start;
  }

  close(): void {
    this.#reader.cancel().catch(() => undefined);
    // During a read, the stream has the buffer and this one is empty.
    if (this.#bytes.length > 0 && spareBuffers.length < MOST_SPARE_BUFFERS)
      spareBuffers.push(this.#bytes);
  }
}

/** For one job, which makes one read at a time. */
export class StreamReader {
  /** The least recently used first. */
  readonly #scans = new Map<SourceFile, Scan>();

  /** The bytes last until the next call. */
  async read(file: SourceFile, offset: number, length: number): Promise<Uint8Array> {
    // A plain read then tells what is wrong, or does without what this browser lacks.
    const scanned = await this.#scan(file, offset, length).catch(() => this.#end(file));
    return scanned ?? file.read(offset, length);
  }

  close(): void {
    for (const file of this.#scans.keys()) this.#end(file);
  }

  async #scan(file: SourceFile, offset: number, length: number): Promise<Uint8Array | undefined> {
    let scan = this.#scans.get(file);
    if (!scan?.serves(offset, length)) {
      if (length < SHORTEST_SCAN || !file.stream) return undefined;
      this.#end(file);
      scan = new Scan(file.stream(offset, file.size), offset);
    }
    this.#scans.delete(file);
    this.#scans.set(file, scan);
    const [oldest] = this.#scans.keys();
    if (oldest && this.#scans.size > MOST_SCANS) this.#end(oldest);
    const bytes = await scan.read(offset, length);
    if (!bytes) this.#end(file);
    return bytes;
  }

  #end(file: SourceFile): undefined {
    this.#scans.get(file)?.close();
    this.#scans.delete(file);
  }
}
