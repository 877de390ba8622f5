// The lanes in view: their titles, and one canvas for all.

import type { RefObject } from 'preact';
import { useState } from 'preact/hooks';
import { panned } from '../state/axis.js';
import { useViewer } from '../state/context.js';
import { between, clamp } from '../state/view.js';
import { type Box, boxesNear, lossOf, spanOf } from './boxes.js';
import { paintMarkers, type Scale, type Surface, useCanvas } from './canvas.js';
import { followPress, hover, measuring, onWheel, xOf } from './gestures.js';
import { dismissal, LaneTitle } from './lane-title.js';
import { type Item, idOf, indexAt, isLane, type LaneItem, ROW_HEIGHT } from './layout.js';
import { paintLane, paintLosses } from './paint-lanes.js';
import type { Tick } from './ticks.js';
import { boxLines, lossLines, REACH_PIXELS, type Tip } from './tooltip.js';
import type { Drawings } from './use-drawings.js';

export interface Viewport {
  readonly element: RefObject<HTMLDivElement | null>;
  readonly top: number;
  readonly height: number;
  /** The index of the first item in view, and those that are. */
  readonly first: number;
  readonly inView: readonly Item[];
  onScroll(top: number): void;
}

interface LanesProps {
  items: readonly Item[];
  viewport: Viewport;
  scale: Scale;
  ticks: readonly Tick[];
  drawings: Drawings | undefined;
  isBusy: boolean;
  onTip(tip: Tip | undefined): void;
}

export function Lanes({ items, viewport, scale, ticks, drawings, isBusy, onTip }: LanesProps) {
  const viewer = useViewer();
  const { axis, view, cursorTime } = viewer;
  const { element, top, height, first, inView } = viewport;
  const last = items.at(-1);
  const bottom = last ? last.top + last.height : 0;
  const [active, setActive] = useState(0);
  const lossesOf = ({ lane }: LaneItem) =>
    lane.track === undefined
      ? []
      : (drawings?.losses.filter((box) => lossOf(box).track === lane.track) ?? []);

  function paint(surface: Surface) {
    const { pen, palette } = surface;
    pen.fillStyle = palette.line;
    for (const { time } of ticks) pen.fillRect(Math.floor(scale.x(time)), 0, 1, height);
    paintLosses(surface, drawings?.losses ?? [], 0, Math.min(height, bottom - top), 0.06);
    for (const item of inView) {
      pen.save();
      pen.translate(0, item.top - top);
      pen.fillStyle = isLane(item) ? palette.line : palette.band;
      pen.fillRect(
        0,
        isLane(item) ? item.height - 1 : 0,
        scale.width,
        isLane(item) ? 1 : item.height,
      );
      if (isLane(item)) {
        const { reachedNs = axis.originNs, isFinished } = item.analysis;
        const [drawing, reached] = [drawings?.lanes.get(idOf(item)), axis.offsetOf(reachedNs)];
        if (drawing) paintLane(surface, item, drawing, reached);
        paintLosses(surface, lossesOf(item), 0, item.height - 1, 0.25);
        pen.fillStyle = palette.band;
        if (!isFinished) pen.fillRect(scale.nearX(reached), 0, scale.width + 200, item.height - 1);
      }
      pen.restore();
    }
    paintMarkers(surface, view.selection, cursorTime);
  }

  /** What the pointer is on. */
  function hit(event: MouseEvent) {
    const y = event.clientY - (event.currentTarget as Element).getBoundingClientRect().top + top;
    const [index, time, reach] = [
      indexAt(items, y),
      scale.time(xOf(event)),
      REACH_PIXELS * scale.pixel,
    ];
    const item = items[index];
    const drawing = isLane(item) ? drawings?.lanes.get(idOf(item)) : undefined;
    if (!isLane(item) || !drawing) return { index, time };
    const isLine = item.lane.kind === 'line';
    const boxes = [...(drawing.rows[isLine ? 0 : Math.floor((y - item.top) / ROW_HEIGHT)] ?? [])];
    const box =
      boxesNear(boxes, time, reach)[0] ??
      (isLine ? boxes.findLast(({ begin }) => begin <= time) : undefined);
    const lines = [
      ...(box ? boxLines(item, box, drawing, axis) : []),
      ...lossLines(boxesNear(lossesOf(item), time, reach), axis),
    ];
    return { index, time, box, lines, start: box && startOf(item, box) };
  }

  /** The time of a box's first event. */
  function startOf(item: LaneItem, box: Box): number {
    const drawing = ['spans', 'states'].includes(item.lane.kind)
      ? drawings?.lanes.get(idOf(item))
      : undefined;
    return drawing && spanOf(box, drawing).lacksBegin ? box.end : box.begin;
  }

  function onPointerDown(event: PointerEvent) {
    const [x, from, { index, time, start }] = [xOf(event), viewer.window, hit(event)];
    const pan = (to: number, down: number) => {
      viewer.moveWindow(() => panned(from, (x - to) / scale.width));
      element.current?.scrollTo({ top: top - down });
    };
    onTip(undefined);
    followPress(event, event.shiftKey ? measuring(viewer, scale, x) : pan, () => {
      setActive(Math.min(index, items.length - 1));
      if (event.shiftKey) viewer.change({ selection: between(cursorTime ?? time, start ?? time) });
      else void viewer.jump({ timeNs: axis.timeOf(start ?? time), isNearest: true });
    });
  }

  function onPointerMove(event: PointerEvent) {
    const { lines } = event.buttons ? { lines: [] } : hit(event);
    hover(xOf(event) / scale.width);
    onTip(lines?.length ? { x: event.clientX, y: event.clientY, lines } : undefined);
  }

  function onDblClick(event: MouseEvent) {
    const { box } = hit(event);
    if (box && box.end > box.begin) viewer.change({ selection: between(box.begin, box.end) });
  }

  /** To the next thing of the lane that is in view, or else a screen further. */
  function stepAlong(item: LaneItem, direction: number) {
    const starts =
      drawings?.lanes
        .get(idOf(item))
        ?.rows.flatMap((row) => Array.from(row, (box) => startOf(item, box))) ?? [];
    const from = cursorTime ?? -direction * Infinity;
    const [next] = starts
      .filter((time) => (time - from) * direction > 0)
      .sort((a, b) => (a - b) * direction);
    if (next === undefined) viewer.moveWindow((old) => panned(old, direction * 0.8));
    else void viewer.jump({ timeNs: axis.timeOf(next), isNearest: true });
  }

  function onKeyDown(event: KeyboardEvent) {
    const item = items[active];
    const down = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity }[event.key];
    const along = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (down) {
      const index = clamp(active + down, 0, items.length - 1);
      const { top: start = 0, height: length = 0 } = items[index] ?? {};
      setActive(index);
      element.current?.scrollTo({ top: Math.min(start, Math.max(top, start + length - height)) });
    } else if (along && isLane(item)) stepAlong(item, along);
    else if (item && event.key === (isLane(item) ? 'Delete' : 'Enter'))
      dismissal(item, viewer)[1]();
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={element}
      class="lanes"
      role="tree"
      tabIndex={0}
      aria-label="Lanes"
      aria-busy={isBusy}
      aria-activedescendant={inView[active - first] && `lane-${active}`}
      onScroll={(event) => viewport.onScroll(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div class="titles" style={{ height: `${bottom}px` }}>
        {inView.map((item, place) => (
          <LaneTitle
            key={isLane(item) ? idOf(item) : item.key}
            item={item}
            index={first + place}
            isActive={first + place === active}
            onActivate={() => setActive(first + place)}
          />
        ))}
      </div>
      <canvas
        ref={useCanvas(scale, height, paint, [
          items,
          top,
          ticks,
          drawings,
          view.selection,
          cursorTime,
        ])}
        onPointerDown={onPointerDown}
        onPointerMove={onPointerMove}
        onDblClick={onDblClick}
        onWheel={(event) => onWheel(event, viewer, scale)}
      />
    </div>
  );
}
