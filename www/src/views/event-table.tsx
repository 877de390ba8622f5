import { useLayoutEffect, useRef } from 'preact/hooks';
import type { RowRange, Rows } from '../messages.js';
import { EventRow } from './event-row.js';
import { Scrollbar } from './scrollbar.js';
import { Selection } from './selection.js';
import { useColumns } from './use-columns.js';
import { useHeight } from './use-height.js';
import { useRowPosition } from './use-row-position.js';

const ROW_PIXELS = 22;
/** Rows fetched on each side of those in view, so that scrolling shows no blanks. */
const SPARE_ROWS = 100;

interface EventTableProps {
  total: number;
  loaded: Rows | undefined;
  requestRows(range: RowRange): void;
}

/** Only the rows in view exist. */
export function EventTable({ total, loaded, requestRows }: EventTableProps) {
  const table = useRef<HTMLTableElement>(null);
  const body = useRef<HTMLTableSectionElement>(null);
  const height = useHeight(body);
  const fitting = Math.max(1, Math.floor(height / ROW_PIXELS));
  const position = useRowPosition(total, fitting);
  const { top, selected, select, scrollBy } = position;
  const columns = useColumns(total, loaded?.rows ?? []);
  const rowAt = (index: number) => loaded?.rows[index - loaded.first];
  const inView = Array.from({ length: Math.min(fitting + 1, total - top) }, (_, row) => top + row);

  useLayoutEffect(() => table.current?.focus(), []);
  useLayoutEffect(() => {
    requestRows({ first: Math.max(0, top - SPARE_ROWS), end: top + fitting + SPARE_ROWS });
  }, [top, fitting, requestRows]);

  function onKeyDown(event: KeyboardEvent) {
    const steps: Record<string, number> = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -fitting,
      PageDown: fitting,
      Home: -total,
      End: total,
    };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    if (Math.abs(step) > 1) scrollBy(step);
    select((row) => row + step);
  }

  function onWheel(event: WheelEvent) {
    if (event.ctrlKey) return;
    const rowsPerUnit = [1 / ROW_PIXELS, 1, fitting][event.deltaMode] ?? 1;
    scrollBy(event.deltaY * rowsPerUnit);
  }

  function goTo(index: number) {
    position.scrollTo(index - Math.floor(fitting / 2));
    select(() => index);
    table.current?.focus();
  }

  return (
    <>
      <div class="events" onWheel={onWheel}>
        <table
          ref={table}
          // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: ARIA allows it
          role="grid"
          tabIndex={0}
          aria-label="Events"
          aria-rowcount={total + 1}
          aria-activedescendant={inView.includes(selected) ? `event-${selected + 1}` : undefined}
          style={{ '--columns': columns, '--row': `${ROW_PIXELS}px` }}
          onKeyDown={onKeyDown}
        >
          <thead>
            <tr aria-rowindex={1}>
              <th class="number">#</th>
              <th class="time">Time (s)</th>
              <th>Stream</th>
              <th>Event</th>
              <th>Fields</th>
              <th>Context</th>
            </tr>
          </thead>
          <tbody ref={body}>
            {inView.map((index) => (
              <EventRow
                key={index}
                index={index}
                row={rowAt(index)}
                isSelected={index === selected}
                onSelect={() => select(() => index)}
              />
            ))}
          </tbody>
        </table>
        <Scrollbar position={position} share={fitting / total} height={height} />
      </div>
      <Selection index={selected} row={rowAt(selected)} onGoTo={goTo} />
    </>
  );
}
