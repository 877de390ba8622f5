import { useRef } from 'preact/hooks';
import type { Rows } from './use-rows.js';

const SHORTEST_THUMB = 28;

interface ScrollbarProps {
  position: Rows;
  /** The share of all rows that is in view. */
  share: number;
  height: number;
}

/** For pointers only: the table itself takes the keys. */
export function Scrollbar({ position, share, height }: ScrollbarProps) {
  const grip = useRef(0);
  const { top, lastTop, scrollTo } = position;
  const length = Math.max(SHORTEST_THUMB, share * height);
  const travel = Math.max(1, height - length);
  const start = (top / Math.max(1, lastTop)) * travel;

  function follow(event: PointerEvent, track: HTMLElement) {
    const pointer = event.clientY - track.getBoundingClientRect().top;
    if (event.type === 'pointerdown') {
      track.setPointerCapture(event.pointerId);
      const isOnThumb = pointer >= start && pointer <= start + length;
      grip.current = isOnThumb ? pointer - start : length / 2;
    }
    if (track.hasPointerCapture(event.pointerId)) {
      scrollTo(((pointer - grip.current) / travel) * lastTop);
    }
  }

  return (
    <div
      class="scrollbar"
      aria-hidden="true"
      onPointerDown={(event) => follow(event, event.currentTarget)}
      onPointerMove={(event) => follow(event, event.currentTarget)}
    >
      {lastTop > 0 && <div class="thumb" style={{ top: `${start}px`, height: `${length}px` }} />}
    </div>
  );
}
