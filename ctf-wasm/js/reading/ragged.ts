// Columns whose rows have any number of elements.

import type { Numbers, Ragged } from '../api/columns.js';

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

abstract class Rows<Row, Values extends Numbers> implements Ragged<Row, Values> {
  readonly values: Values;
  readonly offsets: Uint32Array;

  constructor(values: Values, offsets: Uint32Array) {
    if (offsets.at(-1) !== values.length)
      throw new RangeError('a column is too large; use columnBatches()');
    this.values = values;
    this.offsets = offsets;
  }

  get length(): number {
    return this.offsets.length - 1;
  }

  at(row: number): Row | undefined {
    const index = row < 0 ? row + this.length : row;
    const [start, end] = [this.offsets[index], this.offsets[index + 1]];
    if (start === undefined || end === undefined) return undefined;
    return this.rowOf(this.values.subarray(start, end) as Values);
  }

  *[Symbol.iterator](): Iterator<Row> {
    for (let row = 0; row < this.length; row++) yield this.at(row) as Row;
  }

  protected abstract rowOf(elements: Values): Row;
}

export class ListColumn extends Rows<Numbers, Numbers> {
  protected rowOf(elements: Numbers): Numbers {
    return elements;
  }
}

export class TextColumn extends Rows<string, Uint8Array> {
  protected rowOf(elements: Uint8Array): string {
    return utf8.decode(elements);
  }
}
