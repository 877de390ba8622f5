// Where the table is. It counts rows and not pixels, because browsers cap an element's height.

import { useState } from 'preact/hooks';

export interface RowPosition {
  /** The first row in view. */
  readonly top: number;
  /** The value of `top` when the last row is in view. */
  readonly lastTop: number;
  readonly selected: number;
  scrollTo(top: number): void;
  /** Fractions of a row add up. */
  scrollBy(rows: number): void;
  /** Selects a row, given the one selected now, and brings it into view. */
  select(choose: (selected: number) => number): void;
}

function clamp(value: number, lowest: number, highest: number): number {
  return Math.max(lowest, Math.min(value, highest));
}

/** `fitting` is the number of whole rows in view. */
export function useRowPosition(total: number, fitting: number): RowPosition {
  const [{ top, selected }, setPosition] = useState({ top: 0, selected: 0 });
  const lastTop = Math.max(0, total - fitting);
  const within = (row: number) => clamp(row, 0, lastTop);
  return {
    top: Math.round(within(top)),
    lastTop,
    selected,
    scrollTo: (row) => setPosition((old) => ({ ...old, top: within(row) })),
    scrollBy: (rows) => setPosition((old) => ({ ...old, top: within(within(old.top) + rows) })),
    select: (choose) =>
      setPosition((old) => {
        const row = clamp(choose(old.selected), 0, total - 1);
        return { selected: row, top: within(clamp(old.top, row - fitting + 1, row)) };
      }),
  };
}
