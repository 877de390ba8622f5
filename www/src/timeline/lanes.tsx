// The lanes in view: their titles, and one canvas for all.

import { useMemo, useRef } from 'preact/hooks';
import { useCauses } from '../causes/causes.js';
import { panned } from '../state/axis.js';
import { useViewer } from '../state/context.js';
import { between, clamp, toggled } from '../state/view.js';
import { boxesNear, lossOf } from './boxes.js';
import { paintMarkers, type Surface, useCanvas } from './canvas.js';
import { followPress, hover, measuring, onWheel, xOf } from './gestures.js';
import { dismissal, GroupTitle, LaneTitle } from './lane-title.js';
import { type Item, idOf, indexAt, isLane, type LaneItem, lanesOf, ROW_HEIGHT } from './layout.js';
import { Legend } from './legend.js';
import { loadOf } from './load.js';
import { paintLane, paintLosses } from './paint-lanes.js';
import { paintLoad } from './paint-lines.js';
import { type Placer, paintStory } from './paint-story.js';
import { pointedAt, questionOf, spikesUp, startOf } from './pointing.js';
import type { Scale } from './scale.js';
import type { Tick } from './ticks.js';
import { boxLines, loadLines, lossLines, REACH_PIXELS, type Tip } from './tooltip.js';
import type { Drawings } from './use-drawings.js';
import type { Viewport } from './use-viewport.js';

interface LanesProps {
  viewport: Viewport;
  scale: Scale;
  ticks: readonly Tick[];
  drawings: Drawings | undefined;
  isBusy: boolean;
  onTip(tip: Tip | undefined): void;
}

export function Lanes({ viewport, scale, ticks, drawings, isBusy, onTip }: LanesProps) {
  const [viewer, { story, question, ask }] = [useViewer(), useCauses()];
  const { client, axis, view, cursorTime, colours } = viewer;
  const { element, items, top, height, fixed, inView, active, setActive } = viewport;
  const last = items.at(-1);
  const bottom = last ? last.top + last.height : 0;
  const stepped = useRef<{ cursor: number | undefined; time: number }>(undefined);
  const loadItem = inView.filter(isLane).find(({ sources }) => sources);
  const load = useMemo(
    () => loadItem && drawings && loadOf(loadItem, drawings, scale, colours),
    [loadItem, drawings, scale],
  );
  const yOf = (item: Item) => item.top - (item.isFixed ? 0 : top);
  const lossesOf = ({ lane }: LaneItem) =>
    lane.track === undefined
      ? []
      : (drawings?.losses.filter((box) => lossOf(box).track === lane.track) ?? []);

  function paintItem(surface: Surface, item: Item) {
    const { pen, palette } = surface;
    pen.fillStyle = isLane(item) ? palette.line : palette.band;
    if (!isLane(item)) return pen.fillRect(0, 0, scale.width, item.height);
    pen.fillRect(0, item.height - 1, scale.width, 1);
    const { reachedNs = axis.originNs, isFinished } = item.analysis;
    const [drawing, reached] = [drawings?.lanes.get(idOf(item)), axis.offsetOf(reachedNs)];
    if (item.sources && load) paintLoad({ ...surface, height: item.height }, load);
    if (drawing) paintLane(surface, item, drawing, reached, colours);
    paintLosses(surface, lossesOf(item), 0, item.height - 1, 0.25);
    pen.fillStyle = palette.band;
    if (!isFinished) pen.fillRect(scale.nearX(reached), 0, scale.width + 200, item.height - 1);
  }

  function paint(surface: Surface) {
    const { pen, palette } = surface;
    for (const item of inView) {
      pen.save();
      pen.beginPath();
      pen.rect(0, item.isFixed ? 0 : fixed, scale.width, height);
      pen.clip();
      pen.translate(0, yOf(item));
      paintItem(surface, item);
      pen.restore();
    }
    pen.globalCompositeOperation = 'destination-over';
    paintLosses(surface, drawings?.losses ?? [], 0, Math.min(height, bottom - top), 0.06);
    pen.fillStyle = palette.line;
    for (const { time } of ticks) pen.fillRect(Math.floor(scale.x(time)), 0, 1, height);
    pen.globalCompositeOperation = 'source-over';
    paintMarkers(surface, view.selection, cursorTime);
    if (story && question) paintStory(surface, story, question.range.begin, placer());
  }

  function placer() {
    const [lanes, known] = [items.filter(isLane), new Map<string, ReturnType<Placer>>()];
    return (name: string) => {
      const [item] = known.has(name) ? [] : (lanesOf({ name }, lanes) as LaneItem[]);
      if (!known.has(name))
        known.set(name, item && { y: yOf(item) + ROW_HEIGHT / 2, role: item.lane.role });
      return known.get(name);
    };
  }

  /** What the pointer is on. */
  function hit(event: MouseEvent) {
    const y = event.clientY - (event.currentTarget as Element).getBoundingClientRect().top;
    const item = items[indexAt(items, y < fixed ? y : y + top)];
    const [time, reach] = [scale.time(xOf(event)), REACH_PIXELS * scale.pixel];
    if (!isLane(item)) return { item, time };
    if (item.sources) return { item, time, lines: load && loadLines(load, xOf(event)) };
    const drawing = drawings?.lanes.get(idOf(item));
    const pointed = drawing && pointedAt(item, drawing, [time, y - yOf(item)], reach);
    const lines = [
      ...(pointed ? boxLines(item, pointed.box, drawing, axis) : []),
      ...lossLines(boxesNear(lossesOf(item), time, reach), axis),
    ];
    return { item, time, lines, found: pointed && { ...pointed, item, drawing } };
  }

  /** The time of the event that stands for what was clicked. */
  async function eventTime({ time, found }: ReturnType<typeof hit>): Promise<bigint> {
    if (!found) return axis.timeOf(time);
    const { item, box, drawing } = found;
    if (item.lane.kind !== 'line' || box.count === 1)
      return axis.timeOf(startOf(item, box, drawing));
    const place = { serial: item.analysis.serial, lane: item.lane.id, ...axis.timesOf(box) };
    const search = client.ask('extreme', { ...place, isHighest: spikesUp(box, drawing) });
    return search.catch(() => place.beginNs);
  }

  function onPointerDown(event: PointerEvent) {
    const [x, from, pointed] = [xOf(event), viewer.window, hit(event)];
    const onDrag = (to: number, down: number) => {
      viewer.moveWindow(() => panned(from, (x - to) / scale.width));
      element.current?.scrollTo({ top: top - down });
    };
    onTip(undefined);
    followPress(event, event.shiftKey ? measuring(viewer, scale, x) : { onDrag }, async () => {
      const { item, found } = pointed;
      setActive(item?.index ?? items.length - 1);
      if (!event.shiftKey) ask(found && questionOf(found.item, found, found.drawing));
      const timeNs = await eventTime(pointed);
      const time = axis.offsetOf(timeNs);
      if (event.shiftKey) viewer.change({ selection: between(cursorTime ?? time, time) });
      // The window stays, or the second click of a double click would be on something else.
      else await viewer.jump({ timeNs, isNearest: true }, { keepsWindow: true });
    });
  }

  function onPointerMove(event: PointerEvent) {
    const { lines } = event.buttons ? { lines: [] } : hit(event);
    hover(xOf(event) / scale.width);
    onTip(lines?.length ? { x: event.clientX, y: event.clientY, lines } : undefined);
  }

  function onDblClick(event: MouseEvent) {
    const box = hit(event).found?.box;
    if (box && box.end > box.begin) viewer.change({ selection: between(box.begin, box.end) });
  }

  async function stepAlong({ analysis: { serial }, lane }: LaneItem, direction: number) {
    // What is inferred can begin between two events, where no cursor can be.
    const from =
      stepped.current && stepped.current.cursor === cursorTime ? stepped.current.time : cursorTime;
    const edge = direction > 0 ? 'end' : 'begin';
    const start =
      from === undefined ? viewer.window[direction > 0 ? 'begin' : 'end'] : from + direction;
    const range = axis.timesOf({ begin: start, end: axis.extent[edge] + 2 * direction });
    const timeNs = await client.ask('firstInLane', { serial, lane: lane.id, ...range });
    if (timeNs === undefined)
      return viewer.say(`This lane has nothing ${direction > 0 ? 'later' : 'earlier'}.`);
    const reached = (await viewer.jump({ timeNs, isNearest: true }))?.timeNs;
    stepped.current = {
      cursor: reached === undefined ? reached : axis.offsetOf(reached),
      time: axis.offsetOf(timeNs),
    };
  }

  function onKeyDown(event: KeyboardEvent) {
    const item = items[active];
    const down = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity }[event.key];
    const along = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (down) viewport.scrollTo(clamp(active + down, 0, items.length - 1));
    // A failed read has its own bar.
    else if (along && isLane(item)) stepAlong(item, along).catch(() => undefined);
    else if (item && event.key === (isLane(item) ? 'Delete' : 'Enter'))
      dismissal(item, viewer)[1]();
    else if (isLane(item) && event.key === 'Enter')
      viewer.change({ pinned: toggled(view.pinned, item.key) });
    else return;
    event.preventDefault();
  }

  const title = (item: Item) => {
    const props = {
      scrolled: top,
      isActive: item.index === active,
      onActivate: () => setActive(item.index),
    };
    return isLane(item) ? (
      <LaneTitle
        key={idOf(item)}
        item={item}
        isRevealed={item.key === viewport.revealed}
        {...props}
      />
    ) : (
      <GroupTitle key={item.key} item={item} {...props}>
        {!item.isFolded && <Legend group={item.group} items={items} />}
      </GroupTitle>
    );
  };
  return (
    <div
      ref={element}
      class="lanes"
      role="tree"
      tabIndex={0}
      aria-label="Lanes"
      aria-busy={isBusy}
      aria-activedescendant={
        inView.some(({ index }) => index === active) ? `lane-${active}` : undefined
      }
      style={{ '--canvas': `${scale.width}px` }}
      onScroll={(event) => viewport.onScroll(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div class="titles" style={{ height: `${bottom}px` }}>
        {inView.map(title)}
      </div>
      <canvas
        ref={useCanvas(scale, height, paint, [
          items,
          top,
          ticks,
          drawings,
          view.selection,
          cursorTime,
          story,
        ])}
        onPointerDown={onPointerDown}
        onPointerMove={onPointerMove}
        onDblClick={onDblClick}
        onWheel={(event) => onWheel(event, viewer, scale)}
      />
    </div>
  );
}
