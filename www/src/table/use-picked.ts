// The rows that are chosen to be copied.

import { useLayoutEffect, useState } from 'preact/hooks';
import { useCopy } from '../controls/copy.js';
import { counted, formatCount } from '../format.js';
import { useViewer } from '../state/context.js';
import { type Column, textOf } from './columns.js';
import { linesOf } from './lines.js';

const MOST_COPIED = 10_000;

/** `filter` is the one that hides rows, if any does. */
export function usePicked(filter: string, columns: readonly Column[], current: number) {
  const { client, axis, say } = useViewer();
  const copyText = useCopy();
  const [picked, pick] = useState<readonly [anchor: number, other: number]>();
  useLayoutEffect(() => pick(undefined), [filter]);
  const [first = current, last = current] = picked?.toSorted((a, b) => a - b) ?? [];

  async function text(): Promise<string> {
    // The row before gives the first its time since the last.
    const from = Math.max(0, first - 1);
    const start = await client.ask('locate', { number: from, filter });
    const stretch = start && { from: start.mark, count: last + 1 - from, filter };
    const rows = stretch ? await client.ask('wholeRows', stretch) : [];
    const events = rows.map(({ mark }, place) => (filter ? mark : from + place));
    const hasThreads = columns.some(({ key }) => key === 'thread');
    const threads = hasThreads ? await client.ask('threads', events) : [];
    const lines = rows.map((row, place) => {
      const line = { index: from + place, row, previous: rows[place - 1], thread: threads[place] };
      return columns.map(({ cell }) => textOf(cell(line, axis)));
    });
    return linesOf(lines.slice(first - from));
  }

  return {
    picked,
    pick,
    has: (index: number) => picked !== undefined && first <= index && index <= last,
    copy() {
      if (last - first < MOST_COPIED)
        return void copyText(counted(last + 1 - first, 'row'), text());
      say(`Up to ${formatCount(MOST_COPIED)} rows can be copied. For more, use Export.`);
    },
  };
}
