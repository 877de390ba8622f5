import type { Queries, Row } from 'ctf-wasm/unstable';
import type { RowRange, Rows } from '../messages.js';

/** The rows that are read on each side of those asked for, so that scrolling seldom needs a seek. */
const SPARE_ROWS = 300;

/** Follows the table, and keeps the rows around it. */
export class RowWindow {
  readonly #read: Queries['rows'];
  readonly #deliver: (rows: Rows) => void;
  /** What was asked of the trace. At its end there are fewer rows than that. */
  #held: RowRange = { first: 0, end: 0 };
  #rows: Row[] = [];
  #reading: AbortController | undefined;

  constructor(read: Queries['rows'], deliver: (rows: Rows) => void) {
    this.#read = read;
    this.#deliver = deliver;
  }

  /** Delivers these rows, unless others are asked for first. */
  async show({ first, end }: RowRange): Promise<void> {
    this.#reading?.abort();
    if (first < this.#held.first || end > this.#held.end) {
      const range = { first: Math.max(0, first - SPARE_ROWS), end: end + SPARE_ROWS };
      this.#reading = new AbortController();
      const { signal } = this.#reading;
      const rows = await this.#read(range.first, range.end, { signal }).catch((cause) => {
        if (!signal.aborted) throw cause;
      });
      if (!rows || signal.aborted) return;
      [this.#held, this.#rows] = [range, rows];
    }
    const start = this.#held.first;
    this.#deliver({ first, rows: this.#rows.slice(first - start, end - start) });
  }
}
