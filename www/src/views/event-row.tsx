import type { FieldText, Row } from 'ctf-wasm/unstable';
import { formatCount, formatSeconds } from '../format.js';

export function timeOf(row: Row): string {
  return row.timeNs === undefined ? '' : formatSeconds(row.timeNs);
}

export function nameOf(row: Row): string {
  return row.name ?? `id ${row.id}`;
}

export function contextOf(row: Row): FieldText[] {
  return [row.packetContext, row.streamContext, row.eventContext].flatMap((scope) => scope ?? []);
}

/** A name keeps its colour in every trace. */
function hueOf(name: string): number {
  let hue = 0;
  for (const character of name) hue = (hue * 31 + character.charCodeAt(0) * 47) % 359;
  return hue;
}

export function FieldList({ fields = [] }: { fields: readonly FieldText[] | undefined }) {
  const item = ([name, text]: FieldText, index: number) => (
    <>
      {index > 0 && ' '}
      <span class="field">
        <span class="key">{name}=</span>
        {text}
      </span>
    </>
  );
  return <>{fields.map(item)}</>;
}

interface EventRowProps {
  index: number;
  /** Absent until the worker has sent it. */
  row: Row | undefined;
  isSelected: boolean;
  onSelect(): void;
}

export function EventRow({ index, row, isSelected, onSelect }: EventRowProps) {
  return (
    <tr
      id={`event-${index + 1}`}
      aria-rowindex={index + 2}
      aria-selected={isSelected}
      aria-busy={!row}
      onPointerDown={onSelect}
    >
      <td class="number">{formatCount(index + 1)}</td>
      <td class="time">{row ? timeOf(row) : '…'}</td>
      <td class="stream">{row?.stream}</td>
      <td class="name" style={{ '--hue': String(row ? hueOf(nameOf(row)) : 0) }}>
        {row && nameOf(row)}
      </td>
      <td class="payload">{row && <FieldList fields={row.payload} />}</td>
      <td class="context">{row && <FieldList fields={contextOf(row)} />}</td>
    </tr>
  );
}
