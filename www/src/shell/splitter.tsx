import { clamp } from '../state/view.js';

const [LEAST, MOST, STEP] = [10, 85, 5];

/** Divides its parent's height. `share` is the percentage above it. */
export function Splitter({ share, onMove }: { share: number; onMove(share: number): void }) {
  function follow(event: PointerEvent, bar: HTMLElement) {
    if (event.type === 'pointerdown') bar.setPointerCapture(event.pointerId);
    const { top = 0, height = 1 } = bar.parentElement?.getBoundingClientRect() ?? {};
    if (bar.hasPointerCapture(event.pointerId))
      onMove(clamp((100 * (event.clientY - top)) / height, LEAST, MOST));
  }

  function onKeyDown({ key }: KeyboardEvent) {
    onMove(clamp(share + ({ ArrowUp: -STEP, ArrowDown: STEP }[key] ?? 0), LEAST, MOST));
  }

  return (
    <hr
      class="splitter"
      tabIndex={0}
      aria-label="Height of the timeline"
      aria-valuenow={Math.round(share)}
      onPointerDown={(event) => follow(event, event.currentTarget)}
      onPointerMove={(event) => follow(event, event.currentTarget)}
      onKeyDown={onKeyDown}
    />
  );
}
