// Where each field lies, for someone who writes a tracer.

import type { Bits, FieldLayout, Layout } from 'ctf-wasm';
import { useState } from 'preact/hooks';
import { formatCount } from '../format.js';
import { useViewer } from '../state/context.js';
import { useAnswer } from '../state/use-answer.js';
import { FigureTable, Link } from './figure-table.js';

const HEADINGS = ['Offset', 'Size', 'Padding', 'Align', 'Type', 'Notes'];
/** A kernel's metadata has thousands of classes. */
const FIRST_PARTS = 50;
const FIRST_FIELDS = 100;

function bitsText({ min, max }: Bits): string {
  return min === max ? String(min) : `${min}..${max ?? ''}`;
}

function titleOf({ part, stream, id, name }: Layout): string {
  if (part === 'event') return `${name ?? 'Event'}, id ${id} of stream ${stream}`;
  return `Start of each ${part === 'packet' ? 'packet' : 'event'} of stream ${stream}`;
}

function fieldRow(field: FieldLayout, index: number) {
  const { depth, name, type, offset, size, padding, alignment, order = '', notes } = field;
  return (
    <tr key={index}>
      <th scope="row" title={name} style={{ paddingLeft: `${depth}em` }}>
        {name}
      </th>
      <td>{bitsText(offset)}</td>
      <td>{bitsText(size)}</td>
      <td>{padding.max === 0n ? '' : <mark>{bitsText(padding)}</mark>}</td>
      <td>{String(alignment)}</td>
      <td>{`${type} ${order}`}</td>
      <td title={notes.join(', ')}>{notes.join(', ')}</td>
    </tr>
  );
}

/** Of the trace in the folder `trace`. Only the parts whose titles have `search` are shown. */
export function LayoutTables({ trace, search }: { trace: string; search: string }) {
  const { client, status } = useViewer();
  const { value, error } = useAnswer(() => client.ask('layout', trace), [trace, status.opened]);
  const [shown, setShown] = useState(FIRST_PARTS);
  const parts = (value ?? []).filter(
    (part) => part.fields.length > 0 && titleOf(part).toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <section class="panel scrolling layout" aria-label="Layout">
      <p class="key">
        {value?.length === 0
          ? 'This metadata describes no stream that can be read.'
          : 'All numbers are bits. Offsets count from the start of the packet or of the event, alignment always from the packet’s. Padding lies before its field. A range depends on the data.'}
      </p>
      {error && <p class="advice error">{error}</p>}
      {parts.slice(0, shown).map((part) => (
        <FigureTable
          key={titleOf(part)}
          caption={`${titleOf(part)}: ${bitsText(part.size)} bits`}
          headings={HEADINGS}
          items={part.fields}
          row={fieldRow}
          firstRows={FIRST_FIELDS}
        />
      ))}
      {parts.length > shown && (
        <Link onClick={() => setShown(5 * shown)}>{formatCount(parts.length - shown)} more…</Link>
      )}
    </section>
  );
}
