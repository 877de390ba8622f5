// The table's columns, and what each says of a row.

import type { FieldText, Row } from 'ctf-wasm/unstable';
import { formatCount, withHex } from '../format.js';
import type { Axis } from '../state/axis.js';

/** In characters. */
const NARROWEST = 5;
const SCOPES = {
  payload: 'payload',
  event_context: 'eventContext',
  stream_context: 'streamContext',
  packet_context: 'packetContext',
} as const;

/** A row, with what its cells need to know of its position. */
export interface Line {
  readonly index: number;
  readonly row: Row;
  readonly previous: Row | undefined;
  /** The interrupt or the thread that it is in, once that is known. */
  readonly thread?: string | undefined;
}

export interface Column {
  /** As in `View.columns`. */
  readonly key: string;
  readonly title: string;
  /** Its cells' class. */
  readonly kind: string;
  /** In characters. Longer text is cut. With none, it takes the room that is left. */
  readonly widest?: number;
  cell(line: Line, axis: Axis): string | readonly FieldText[];
}

export function nameOf(row: Row): string {
  return row.name ?? `id ${row.id}`;
}

function contextOf(row: Row): FieldText[] {
  return [row.packetContext, row.streamContext, row.eventContext].flatMap((scope) => scope ?? []);
}

function deltaOf({ row, previous }: Line, axis: Axis): string {
  if (row.timeNs === undefined || previous?.timeNs === undefined) return '';
  if (axis.mode === 'cycles' && axis.clock)
    return formatCount((row.cycles ?? 0n) - (previous.cycles ?? 0n));
  return axis.formatLength(Number(row.timeNs - previous.timeNs));
}

function column(
  key: string,
  title: string,
  widest: number | undefined,
  cell: Column['cell'],
): Column {
  return { key, title, kind: key, cell, ...(widest && { widest }) };
}

export const STANDARD_COLUMNS: readonly Column[] = [
  column('number', '#', 20, ({ index }) => formatCount(index + 1)),
  column('time', 'Time', 40, ({ row }, axis) =>
    row.timeNs === undefined ? '' : axis.format(row.timeNs, row.cycles),
  ),
  column('delta', 'Since last', 20, deltaOf),
  column('trace', 'Trace', 30, ({ row }) => row.trace),
  column('stream', 'Stream', 20, ({ row }) => row.stream),
  column('thread', 'Thread', 30, ({ thread = '' }) => withHex(thread)),
  column('name', 'Event', 36, ({ row }) => nameOf(row)),
  column('payload', 'Fields', undefined, ({ row }) =>
    row.message === undefined ? (row.payload ?? []) : [['message', row.message]],
  ),
  column('context', 'Context', 22, ({ row }) => contextOf(row)),
];

/** `names` lead from a scope, such as `payload`, to a field. */
export function fieldColumnKey(names: readonly string[]): string {
  return JSON.stringify(names);
}

export function fieldText(row: Row, [scope = '', ...names]: readonly string[]): string | undefined {
  const fields = Object.hasOwn(SCOPES, scope) ? row[SCOPES[scope as keyof typeof SCOPES]] : [];
  // A scope that is no structure is its one field.
  if (names.length === 0) return fields?.[0]?.[1];
  const member = (around: FieldText | undefined, name: string) =>
    around?.[2]?.find(([its]) => its === name);
  return names.reduce(member, ['', '', fields ?? []])?.[1];
}

function namesIn(key: string): string[] | undefined {
  try {
    const names: unknown = JSON.parse(key);
    return Array.isArray(names) && names.length > 0 ? names.map(String) : undefined;
  } catch {
    return undefined;
  }
}

/** A link may have `.name`, which is the field of that name in the innermost scope that has one. */
function fieldColumn(key: string): Column | [] {
  const names = namesIn(key);
  if (!names && !key.startsWith('.')) return [];
  const paths = names ? [names] : Object.keys(SCOPES).map((scope) => [scope, key.slice(1)]);
  const title =
    names?.slice(names[0] === 'payload' && names.length > 1 ? 1 : 0).join('.') ?? key.slice(1);
  const cell = ({ row }: Line) =>
    paths.map((path) => fieldText(row, path)).find((its) => its !== undefined) ?? '';
  return { key, title, kind: 'value', widest: Math.max(30, title.length), cell };
}

export function textOf(cell: ReturnType<Column['cell']>): string {
  return typeof cell === 'string' ? cell : cell.map(([name, text]) => `${name}=${text}`).join(' ');
}

/** The fields' own columns come after the event's name. */
export function columnsOf(keys: readonly string[]): Column[] {
  const own = keys.flatMap(fieldColumn);
  return STANDARD_COLUMNS.flatMap((its) => [
    ...(its.key === 'payload' ? own : []),
    ...(keys.includes(its.key) ? [its] : []),
  ]);
}

function lengthOf(cell: ReturnType<Column['cell']>): number {
  return typeof cell === 'string'
    ? cell.length
    : cell.reduce((sum, [name, text]) => sum + name.length + text.length + 2, -1);
}

/** The grid's columns. `known` has their widths, which only ever grow, so that they hold still. */
export function gridOf(
  columns: readonly Column[],
  lines: readonly Line[],
  axis: Axis,
  known: Map<string, number>,
): string {
  const track = ({ key, title, widest, cell }: Column) => {
    if (!widest) return 'minmax(16ch, 1fr)';
    const lengths = lines.map((line) => lengthOf(cell(line, axis)) + (key === 'name' ? 2 : 0));
    const width = Math.max(
      known.get(key + axis.mode) ?? Math.max(title.length, NARROWEST),
      ...lengths,
    );
    known.set(key + axis.mode, width);
    const full = `${Math.min(width, widest) + 2.2}ch`;
    return ['number', 'time', 'delta'].includes(key) ? full : `minmax(6ch, ${full})`;
  };
  return columns.map(track).join(' ');
}
