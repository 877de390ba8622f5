import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Listing } from '../protocol.js';
import { useViewer } from '../state/context.js';
import { useSize } from '../state/use-size.js';
import { between } from '../state/view.js';
import { columnsOf, gridOf, type Line } from './columns.js';
import { EventRow } from './event-row.js';
import { Scrollbar } from './scrollbar.js';
import { useRows } from './use-rows.js';

const ROW_PIXELS = 20;

/** Only the rows in view exist. */
export function EventTable({ listing }: { listing: Listing }) {
  const { view, axis, status, change, cursorTime } = useViewer();
  const table = useRef<HTMLTableElement>(null);
  const body = useRef<HTMLTableSectionElement>(null);
  const widths = useRef(new Map<string, number>()).current;
  const { height } = useSize(body);
  const fitting = Math.max(1, Math.floor(height / ROW_PIXELS));
  const rows = useRows(listing, fitting);
  const { total, top, current } = rows;
  const columns = useMemo(() => columnsOf(view.columns), [view.columns]);
  const inView = Array.from({ length: Math.min(fitting + 1, total - top) }, (_, row) => top + row);
  const lines = inView.map(rows.lineAt);
  const timeOf = (line: Line | undefined) =>
    line?.row.timeNs === undefined ? NaN : axis.offsetOf(line.row.timeNs);
  const selected = lines.find((line) => line?.row.mark === view.cursor && line)?.index;

  useLayoutEffect(() => table.current?.focus(), []);

  function onKeyDown(event: KeyboardEvent) {
    const step = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -fitting,
      PageDown: fitting,
      Home: -total,
      End: total,
    }[event.key];
    if (step === undefined || total === 0) return;
    event.preventDefault();
    if (Math.abs(step) > 1) rows.scrollBy(step);
    rows.select(current + step);
  }

  function onWheel(event: WheelEvent) {
    if (!event.ctrlKey)
      rows.scrollBy(event.deltaY * ([1 / ROW_PIXELS, 1, fitting][event.deltaMode] ?? 1));
  }

  function onPress(event: PointerEvent, index: number) {
    const time = timeOf(rows.lineAt(index));
    if (!event.shiftKey || cursorTime === undefined || Number.isNaN(time))
      return rows.select(index);
    event.preventDefault();
    change({ selection: between(cursorTime, time) });
  }

  const isFiltered = listing.isHiding && listing.filter;
  const isComplete = isFiltered
    ? status.matches?.filter === listing.filter && status.matches.isFinished
    : status.totals?.isComplete;
  const emptiness = isComplete
    ? isFiltered
      ? 'No event matches.'
      : 'No events were found.'
    : (status.failedRead ?? 'Reading…');
  const grid = gridOf(
    columns,
    lines.filter((line) => line !== undefined),
    axis,
    widths,
  );
  return (
    <div class="events" onWheel={onWheel}>
      <table
        ref={table}
        // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: ARIA allows it
        role="grid"
        tabIndex={0}
        aria-label="Events"
        aria-rowcount={total + 1}
        aria-activedescendant={selected === undefined ? undefined : `event-${selected + 1}`}
        style={{ '--columns': grid, '--row': `${ROW_PIXELS}px` }}
        onKeyDown={onKeyDown}
      >
        <thead>
          <tr aria-rowindex={1}>
            {columns.map(({ key, kind, title }) => (
              <th key={key} class={kind}>
                {key === 'number' && isFiltered ? 'Match' : title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody ref={body}>
          {inView.map((index, place) => {
            const [line, { begin = NaN, end = NaN } = {}] = [lines[place], view.selection];
            return (
              <EventRow
                key={place}
                {...{ index, line, columns, axis }}
                isSelected={index === selected}
                isMatch={line !== undefined && !isFiltered && rows.matching.includes(line.row.mark)}
                isMeasured={begin <= timeOf(line) && timeOf(line) <= end}
                onPress={(event) => onPress(event, index)}
              />
            );
          })}
        </tbody>
      </table>
      <Scrollbar position={rows} share={fitting / Math.max(1, total)} height={height} />
      {(rows.error || total === 0) && <p class="table-notice">{rows.error ?? emptiness}</p>}
    </div>
  );
}
