import type { Row, RowCursor } from 'ctf-wasm/unstable';
import type { RowRange, Rows } from '../messages.js';

/** A cursor only goes forwards, so scrolling back beyond these rows reads from the start again. */
const ROWS_BEHIND = 5000;

/** Follows the table with a cursor, and keeps the rows that it last passed. */
export class RowWindow {
  readonly #newCursor: () => RowCursor;
  readonly #deliver: (rows: Rows) => void;
  #cursor: RowCursor;
  /** They end at the cursor's position. */
  #rows: Row[] = [];
  #wanted: RowRange = { first: 0, end: 0 };
  #isMoving = false;

  constructor(newCursor: () => RowCursor, deliver: (rows: Rows) => void) {
    this.#newCursor = newCursor;
    this.#deliver = deliver;
    this.#cursor = newCursor();
  }

  /** Delivers these rows, unless others are asked for first. */
  async show(range: RowRange): Promise<void> {
    this.#wanted = range;
    if (this.#isMoving) return;
    this.#isMoving = true;
    try {
      while (!this.#hasWanted()) await this.#step();
    } finally {
      this.#isMoving = false;
    }
    const { first, end } = this.#wanted;
    this.#deliver({ first, rows: this.#rows.slice(first - this.#start, end - this.#start) });
  }

  get #start(): number {
    return this.#cursor.position - this.#rows.length;
  }

  #hasWanted(): boolean {
    const { first, end } = this.#wanted;
    return first >= this.#start && (end <= this.#cursor.position || this.#cursor.isDone);
  }

  async #step(): Promise<void> {
    const { first, end } = this.#wanted;
    if (first < this.#start) {
      this.#cursor.close();
      this.#cursor = this.#newCursor();
    }
    const keptFrom = Math.max(0, first - ROWS_BEHIND);
    const passed = this.#cursor.position;
    const kept = passed > keptFrom ? this.#rows.slice(keptFrom - passed) : [];
    this.#rows = kept.concat(await this.#cursor.read(keptFrom, end));
  }
}
