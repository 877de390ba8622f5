// What a pointer and a wheel do on the timeline.

import { panned, zoomed } from '../state/axis.js';
import type { ViewerContext } from '../state/context.js';
import { markerOpposite } from '../state/markers.js';
import { between } from '../state/view.js';
import type { Scale } from './scale.js';

/** Less than this is a click. */
const DRAG_PIXELS = 3;
/** A marker can be grabbed from this far, and snaps to an event that is so near. */
const GRIP_PIXELS = 5;
const WHEEL_PIXELS_PER_DOUBLING = 240;

let hoveredShare: number | undefined;

/** How far across the window the pointer is, if it is over the timeline. */
export function pointerShare(): number | undefined {
  return hoveredShare;
}

export function hover(share: number | undefined): void {
  hoveredShare = share;
}

export function xOf(event: MouseEvent, element = event.currentTarget as Element): number {
  return event.clientX - element.getBoundingClientRect().left;
}

export function onWheel(
  event: WheelEvent,
  { moveWindow }: ViewerContext,
  { width }: Scale,
  share = xOf(event) / width,
): void {
  const unit = [1, 32, width][event.deltaMode] ?? 1;
  const [across, down] = [event.deltaX * unit, event.deltaY * unit];
  event.preventDefault();
  if (event.shiftKey || Math.abs(across) > Math.abs(down))
    moveWindow((old) => panned(old, (across || down) / width));
  // Pinching a touchpad gives small steps, with the control key.
  else
    moveWindow((old) =>
      zoomed(old, 2 ** (((event.ctrlKey ? 3 : 1) * down) / WHEEL_PIXELS_PER_DOUBLING), share),
    );
}

export interface Drag {
  /** It gets the pointer's x, and how far down that has moved. */
  onDrag(x: number, down: number): void;
  onDrop?(x: number): void;
}

export function followPress(
  press: PointerEvent,
  { onDrag, onDrop }: Drag,
  onClick: () => void,
): void {
  if (press.button !== 0) return;
  const [element, listening] = [press.currentTarget as HTMLElement, new AbortController()];
  let isDrag = false;
  const onMove = (event: PointerEvent) => {
    isDrag ||=
      Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) >= DRAG_PIXELS;
    if (isDrag) onDrag(xOf(event, element), event.clientY - press.clientY);
  };
  element.setPointerCapture(press.pointerId);
  element.addEventListener('pointermove', onMove, listening);
  element.addEventListener(
    'pointerup',
    (event) => (isDrag ? onDrop?.(xOf(event, element)) : onClick()),
    listening,
  );
  element.addEventListener('lostpointercapture', () => listening.abort(), listening);
}

/** What a drag from `x` does to the markers: it moves the one that is there, or sets both. */
export function measuring(
  { client, axis, view, change }: ViewerContext,
  scale: Scale,
  x: number,
): Drag {
  const reach = GRIP_PIXELS * scale.pixel;
  const other = markerOpposite(view.selection, scale.time(x), reach);
  async function snapped(time: number): Promise<number> {
    const nearest = client.ask('locate', { timeNs: axis.timeOf(time), isNearest: true });
    const timeNs = (await nearest.catch(() => undefined))?.timeNs;
    const event = timeNs === undefined ? Infinity : axis.offsetOf(timeNs);
    return Math.abs(event - time) <= reach ? event : time;
  }
  const dragged = (to: number) => between(other ?? scale.time(x), scale.time(to));
  return {
    onDrag: (to) => change({ selection: dragged(to) }),
    async onDrop(to) {
      const ends = await Promise.all([other ?? snapped(scale.time(x)), snapped(scale.time(to))]);
      const { begin, end } = dragged(to);
      // The user may have moved on meanwhile.
      change(({ selection }) =>
        selection?.begin === begin && selection.end === end && ends[0] !== ends[1]
          ? { selection: between(...ends) }
          : {},
      );
    },
  };
}
