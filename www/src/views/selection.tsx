import type { Row } from 'ctf-wasm/unstable';
import { useRef } from 'preact/hooks';
import { formatCount } from '../format.js';
import { contextOf, FieldList, nameOf } from './event-row.js';

interface SelectionProps {
  index: number;
  /** Absent while it is far out of view. */
  row: Row | undefined;
  onGoTo(index: number): void;
}

/** The selected event without the table's clipping, and a box to select one by number. */
export function Selection({ index, row, onGoTo }: SelectionProps) {
  const known = useRef({ index, row });
  if (row || known.current.index !== index) known.current = { index, row };
  const shown = known.current.row;

  function goTo(event: KeyboardEvent, input: HTMLInputElement) {
    if (event.key !== 'Enter' || !/\d/.test(input.value) || !input.reportValidity()) return;
    onGoTo(Number(input.value.replace(/\D/g, '')) - 1);
    input.value = '';
  }

  return (
    <footer>
      <section class="selection" aria-label="Selected event">
        <strong>
          #{formatCount(index + 1)} {shown && nameOf(shown)}
        </strong>{' '}
        {shown && <FieldList fields={[...(shown.payload ?? []), ...contextOf(shown)]} />}
      </section>
      <label>
        Go to event{' '}
        <input
          type="text"
          inputMode="numeric"
          pattern="[0-9, ]*"
          placeholder="number"
          onKeyDown={(event) => goTo(event, event.currentTarget)}
        />
      </label>
    </footer>
  );
}
