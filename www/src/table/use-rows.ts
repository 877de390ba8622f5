// Where the table is, and the rows around that place. It counts rows and not pixels, because
// browsers cap an element's height.

import type { Mark } from 'ctf-wasm/unstable';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Listing, Page } from '../protocol.js';
import { useViewer } from '../state/context.js';
import { useAnswer } from '../state/use-answer.js';
import { clamp } from '../state/view.js';
import type { Line } from './columns.js';

/** Rows are fetched in whole blocks, with one to spare on each side. */
const BLOCK_ROWS = 32;

export interface Rows {
  readonly total: number;
  /** The first row in view. */
  readonly top: number;
  /** The value of `top` when the last row is in view. */
  readonly lastTop: number;
  /** The row that the cursor is on or before. */
  readonly current: number;
  readonly matching: readonly Mark[];
  readonly error: string | undefined;
  lineAt(index: number): Line | undefined;
  scrollTo(top: number): void;
  /** Fractions of a row add up. */
  scrollBy(rows: number): void;
  /** Moves the cursor to a row, and brings that into view. */
  select(index: number): void;
}

/** `fitting` is the number of whole rows in view. */
export function useRows(listing: Listing, fitting: number): Rows {
  const { client, status, view, placeCursor, isFollowing, change } = useViewer();
  const { head } = status.opened;
  const filter = listing.isHiding ? listing.filter : '';
  const matches = status.matches?.filter === filter ? status.matches : undefined;
  const [exactTop, setTop] = useState(0);
  const [wanted, setWanted] = useState<number>();
  const known = useRef({ filter, total: 0, current: 0 }).current;
  if (known.filter !== filter) Object.assign(known, { filter, total: 0, current: 0 });
  known.total = filter
    ? Math.max(known.total, matches?.count ?? 0)
    : Math.max(head.length, status.totals?.events ?? 0);

  const { total } = known;
  const lastTop = Math.max(0, total - fitting);
  const within = (row: number) => clamp(row, 0, lastTop);
  const top = Math.round(within(exactTop));
  const blockAt = (block: number) => clamp(block * BLOCK_ROWS, 0, total);
  const [first, end] = isFollowing
    ? [Math.max(0, lastTop - 1), total]
    : [
        blockAt(Math.floor(top / BLOCK_ROWS - 1)),
        blockAt(Math.ceil((top + fitting) / BLOCK_ROWS + 1)),
      ];
  const { value, error } = useAnswer(
    end > first
      ? async (signal) => ({
          filter,
          ...(await client.ask('page', { ...listing, first, end }, signal)),
        })
      : undefined,
    [
      listing.filter,
      listing.isHiding,
      first,
      end,
      matches?.isFinished,
      status.capture?.state.ending,
      status.programTroubles,
    ],
  );
  const page: Page =
    value?.filter === filter ? value : { first: 0, rows: filter ? [] : head, matching: [] };
  const place = page.rows.findIndex((row) => row.mark === view.cursor);
  const { cursor } = view;
  const position = useAnswer(
    cursor && place < 0
      ? (signal) => client.ask('position', { ...listing, mark: cursor }, signal)
      : undefined,
    [cursor, filter],
  );

  const reveal = (index: number) => {
    known.current = index;
    setTop((old) =>
      index >= within(old) && index < within(old) + fitting ? old : index - Math.floor(fitting / 2),
    );
  };
  useLayoutEffect(() => {
    if (place >= 0 && wanted === undefined) reveal(page.first + place);
    else if (!cursor) setTop(0);
  }, [cursor, filter]);
  // It moves on only to rows that have come, or they would flicker.
  useLayoutEffect(() => {
    if (isFollowing) setTop(page.first + page.rows.length - fitting);
  }, [isFollowing, value, fitting]);
  useLayoutEffect(() => {
    if (position.isFresh && position.value !== undefined) reveal(position.value);
  }, [position.isFresh, position.value]);

  const wantedRow = wanted === undefined ? undefined : page.rows[wanted - page.first];
  useLayoutEffect(() => {
    if (!wantedRow) return;
    placeCursor(wantedRow);
    setWanted(undefined);
  }, [wantedRow]);

  const pauseIf = (looksBack: boolean) =>
    looksBack && isFollowing && change({ isFollowing: false });
  return {
    total,
    top,
    lastTop,
    current: isFollowing ? top + fitting - 1 : known.current,
    matching: page.matching,
    error,
    lineAt(index) {
      const [row, previous] = [index, index - 1].map((its) => page.rows[its - page.first]);
      return row && { index, row, previous };
    },
    scrollTo(row) {
      pauseIf(row < top);
      if (!isFollowing || row < top) setTop(within(row));
    },
    scrollBy(rows) {
      pauseIf(rows < 0);
      if (!isFollowing || rows < 0) setTop((old) => within(within(old) + rows));
    },
    select(index) {
      pauseIf(true);
      const row = clamp(index, 0, total - 1);
      known.current = row;
      setWanted(row);
      setTop((old) => clamp(within(old), row - fitting + 1, row));
    },
  };
}
