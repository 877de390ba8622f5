// Reading the boxes of a picture.

import type { Picture } from 'ctf-wasm/unstable';

const NUMBERS = 6;
export const TONES = ['idle', 'waiting', 'ready', 'running', 'plain'] as const;

/** Its times count from the first event of the trace. */
export interface Box {
  readonly begin: number;
  readonly end: number;
  readonly count: number;
  readonly rest: readonly [number, number, number];
}

/** The boxes of a row. A picture has thousands, so they are made objects only one at a time. */
export class Boxes implements Iterable<Box> {
  readonly #numbers: Float64Array;
  readonly #offset: number;

  /** `offset` is the begin of the picture's frame. */
  constructor(numbers: Float64Array, offset: number) {
    this.#numbers = numbers;
    this.#offset = offset;
  }

  get length(): number {
    return this.#numbers.length / NUMBERS;
  }

  get(index: number): Box {
    const number = (place: number) => this.#numbers[index * NUMBERS + place] as number;
    return {
      begin: this.#offset + number(0),
      end: this.#offset + number(1),
      count: number(2),
      rest: [number(3), number(4), number(5)],
    };
  }

  /** It is given one object again and again. Painting would otherwise fill the heap with them. */
  scan(visit: (box: Box, index: number) => void): void {
    const numbers = this.#numbers;
    const box = { begin: 0, end: 0, count: 0, rest: [0, 0, 0] as [number, number, number] };
    for (let at = 0; at < numbers.length; at += NUMBERS) {
      box.begin = this.#offset + (numbers[at] as number);
      box.end = this.#offset + (numbers[at + 1] as number);
      box.count = numbers[at + 2] as number;
      for (let place = 0; place < 3; place++) box.rest[place] = numbers[at + 3 + place] as number;
      visit(box, at / NUMBERS);
    }
  }

  *[Symbol.iterator](): Iterator<Box> {
    for (let index = 0; index < this.length; index++) yield this.get(index);
  }
}

/** They are large and many, so they are handed over and freed, and not left to the collector. */
export function buffersOf(pictures: readonly (Picture | undefined)[]): ArrayBuffer[] {
  const rows = pictures.flatMap((picture) => picture?.lanes.flat() ?? []);
  return rows.map(({ buffer }) => buffer as ArrayBuffer);
}

/** What was last drawn of a lane. */
export interface Drawing {
  readonly rows: readonly Boxes[];
  readonly labels: Picture['labels'];
}

export function spanOf({ rest: [label, look, busy] }: Box, { labels }: Drawing) {
  return {
    label: labels[label] ?? '',
    tone: TONES[look & 7],
    lacksBegin: (look & 8) > 0,
    lacksEnd: (look & 16) > 0,
    busy,
  };
}

/** A loss's box has its track in place of a count. */
export function lossOf({ count: track, rest }: Box) {
  const [lostEvents = 0n, lostPackets = 0n, skippedBytes = 0n] = rest.map(BigInt);
  return { track, lostEvents, lostPackets, skippedBytes };
}

/** Those within `reach` of a time: the nearest first, and of two that hold it, the shorter. */
export function boxesNear(boxes: readonly Box[], time: number, reach: number): Box[] {
  const distance = ({ begin, end }: Box) => Math.max(begin - time, time - end, 0);
  const rank = (box: Box) => distance(box) + Math.min(box.end - box.begin, reach);
  return boxes.filter((box) => distance(box) <= reach).sort((a, b) => rank(a) - rank(b));
}
