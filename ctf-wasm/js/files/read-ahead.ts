// Reading local files into reused buffers, and a scan's next range while this one is decoded.

import type { SourceFile } from './files.js';

/** Shorter reads are seeks and probes, or those of one stream among many. */
const SHORTEST_SCAN = 512 << 10;
/** A scan's ranges overlap by part of an event, and it probes a little past them. */
const SLACK = 32 << 10;
const MOST_SCANS = 16;

type ReadInto = NonNullable<SourceFile['readInto']>;

interface Scan {
  /** Of the last range. */
  end: number;
  ahead?: { readonly offset: number; readonly end: number; readonly bytes: Promise<Uint8Array> };
  /** One takes the next range while the other still holds the last. */
  readonly rooms: Room[];
}

class Room {
  #bytes = new Uint8Array();

  for(length: number): Uint8Array {
    if (this.#bytes.length < length) this.#bytes = new Uint8Array(length);
    return this.#bytes.subarray(0, length);
  }
}

/** For one job, which makes one read at a time. */
export class ReadAhead {
  readonly #room = new Room();
  /** The least recently used first. */
  readonly #scans = new Map<ReadInto, Scan>();

  /** The bytes last until the next call. */
  async read(readInto: ReadInto, offset: number, length: number): Promise<Uint8Array> {
    const end = offset + length;
    const { ahead } = this.#scans.get(readInto) ?? {};
    const isScan = length >= SHORTEST_SCAN;
    const isAhead = ahead && offset >= ahead.offset && end <= ahead.end;
    // Before a room is used again, its last read must have ended.
    const known = isAhead || isScan ? await ahead?.bytes : undefined;
    if (isScan) this.#noteScan(readInto, offset, end);
    const bytes = isAhead ? known?.subarray(offset - ahead.offset, end - ahead.offset) : undefined;
    return bytes?.length === length ? bytes : readInto(offset, this.#room.for(length));
  }

  #noteScan(readInto: ReadInto, offset: number, end: number): void {
    const last = this.#scans.get(readInto);
    const scan: Scan = { end, rooms: last?.rooms.reverse() ?? [new Room(), new Room()] };
    if (last && Math.abs(offset - last.end) <= SLACK) {
      const room = (scan.rooms[0] as Room).for(end - offset + 2 * SLACK);
      // A failure shows when the range is asked for, and is read again.
      const bytes = readInto(end - SLACK, room).catch(() => new Uint8Array());
      scan.ahead = { offset: end - SLACK, end: end - SLACK + room.length, bytes };
    }
    this.#scans.delete(readInto);
    this.#scans.set(readInto, scan);
    const [oldest] = this.#scans.keys();
    if (oldest && this.#scans.size > MOST_SCANS) this.#scans.delete(oldest);
  }
}
