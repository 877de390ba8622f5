import type { Row } from 'ctf-wasm/unstable';
import { useRef } from 'preact/hooks';
import { formatCount } from '../format.js';
import { contextOf, nameOf, timeOf } from './event-row.js';

/** In characters. Longer text is cut, and is whole under the table. */
const WIDEST = 40;

function contextLength(row: Row): number {
  return contextOf(row).reduce((sum, [name, text]) => sum + name.length + text.length + 3, 0);
}

/** The grid's columns. They only ever widen, so that they hold still while scrolling. */
export function useColumns(total: number, rows: readonly Row[]): string {
  const widths = useRef({ time: 8, stream: 6, name: 5, context: 7 }).current;
  for (const row of rows) {
    widths.time = Math.max(widths.time, timeOf(row).length);
    widths.stream = Math.max(widths.stream, row.stream.length);
    widths.name = Math.max(widths.name, nameOf(row).length);
    widths.context = Math.max(widths.context, contextLength(row));
  }
  const padded = (characters: number) => `${Math.min(characters, WIDEST) + 3}ch`;
  return [
    padded(formatCount(total).length),
    padded(widths.time),
    `min(${padded(widths.stream)}, 15%)`,
    `min(${padded(widths.name + 2)}, 25%)`,
    'minmax(0, 1fr)',
    `min(${padded(widths.context)}, 22%)`,
  ].join(' ');
}
