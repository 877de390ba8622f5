import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { mainAnalysis } from '../main-analysis.js';
import type { Listing } from '../protocol.js';
import { useViewer } from '../state/context.js';
import { useAnswer } from '../state/use-answer.js';
import { useSize } from '../state/use-size.js';
import { between, clamp } from '../state/view.js';
import { columnsOf, gridOf, type Line } from './columns.js';
import { EventRow } from './event-row.js';
import { Scrollbar } from './scrollbar.js';
import { usePicked } from './use-picked.js';
import { useRows } from './use-rows.js';

const ROW_PIXELS = 20;

/** The lines with their threads, if those have a column. */
function useThreads(
  lines: readonly (Line | undefined)[],
  isFiltered: boolean,
): readonly (Line | undefined)[] {
  const { client, status, view } = useViewer();
  const main = mainAnalysis(status.analyses);
  const isWanted =
    view.columns.includes('thread') && (main?.isFinished || (main && status.capture));
  const known = isWanted ? lines.filter((line) => line !== undefined) : [];
  const { value } = useAnswer(
    known.length > 0
      ? async (signal) => {
          const events = known.map(({ index, row }) => (isFiltered ? row.mark : index));
          const threads = await client.ask('threads', events, signal);
          return new Map(known.map(({ row }, place) => [row.mark, threads[place]]));
        }
      : undefined,
    [known.map(({ row }) => row.mark).join(), main?.serial],
  );
  return isWanted
    ? lines.map((line) => line && { ...line, thread: value?.get(line.row.mark) })
    : lines;
}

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
  const isFiltered = listing.isHiding && listing.filter;
  const lines = useThreads(inView.map(rows.lineAt), Boolean(isFiltered));
  const picking = usePicked(isFiltered || '', columns, current);
  const pressed = useRef<number>(undefined);
  const timeOf = (line: Line | undefined) =>
    line?.row.timeNs === undefined ? NaN : axis.offsetOf(line.row.timeNs);
  const selected = lines.find((line) => line?.row.mark === view.cursor && line)?.index;

  useLayoutEffect(() => table.current?.focus(), []);

  function onKeyDown(event: KeyboardEvent) {
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === 'c' && total > 0) {
      event.preventDefault();
      return picking.copy();
    }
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
    const anchor = picking.picked?.[0] ?? current;
    picking.pick(event.shiftKey ? [anchor, clamp(current + step, 0, total - 1)] : undefined);
    rows.select(current + step);
  }

  function onWheel(event: WheelEvent) {
    if (!event.ctrlKey)
      rows.scrollBy(event.deltaY * ([1 / ROW_PIXELS, 1, fitting][event.deltaMode] ?? 1));
  }

  function onPress(event: PointerEvent, index: number) {
    const time = timeOf(rows.lineAt(index));
    if (event.button !== 0) return;
    pressed.current = event.shiftKey ? current : index;
    picking.pick(event.shiftKey ? [current, index] : undefined);
    if (!event.shiftKey) return rows.select(index);
    if (cursorTime !== undefined && !Number.isNaN(time))
      change({ selection: between(cursorTime, time) });
  }

  function onEnter({ buttons }: PointerEvent, index: number) {
    if (buttons !== 1) pressed.current = undefined;
    if (pressed.current !== undefined) picking.pick([pressed.current, index]);
  }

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
        onPointerLeave={() => {
          pressed.current = undefined;
        }}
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
                isPicked={picking.has(index)}
                onEnter={(event) => onEnter(event, index)}
                onPress={(event) => onPress(event, index)}
              />
            );
          })}
        </tbody>
      </table>
      {picking.picked && (
        <button type="button" class="copy-rows" title="Ctrl+C" onClick={picking.copy}>
          Copy the rows
        </button>
      )}
      <Scrollbar position={rows} share={fitting / Math.max(1, total)} height={height} />
      {(rows.error || total === 0) && <p class="table-notice">{rows.error ?? emptiness}</p>}
    </div>
  );
}
