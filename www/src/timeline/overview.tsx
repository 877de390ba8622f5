// The whole trace in one strip, with the window on it.

import { useMemo } from 'preact/hooks';
import { panned } from '../state/axis.js';
import { useViewer } from '../state/context.js';
import { useAnswer } from '../state/use-answer.js';
import { useThrottled } from '../state/use-throttled.js';
import { between } from '../state/view.js';
import { paintMarkers, type Surface, useCanvas } from './canvas.js';
import { followPress, measuring, onWheel, xOf } from './gestures.js';
import { paintBars, paintLosses, paintLossMarks } from './paint-lanes.js';
import { Scale } from './scale.js';
import { useDrawings } from './use-drawings.js';

const HEIGHT = 32;
/** A strip of a whole capture changes little from frame to frame, and costs much. */
const LIVE_INTERVAL_MS = 500;
/** However short the window is, it can be seen and grabbed. */
const NARROWEST_WINDOW = 6;

export function Overview({ width }: { width: number }) {
  const viewer = useViewer();
  const { client, status, view, cursorTime, moveWindow } = viewer;
  const intervalMs = status.capture ? LIVE_INTERVAL_MS : 0;
  const axis = useThrottled(viewer.axis, intervalMs);
  const scale = useMemo(() => new Scale(axis.extent, width), [axis, width]);
  const { value: density, isFresh } = useAnswer(
    width > 0
      ? (signal) => client.ask('density', { ...axis.timesOf(axis.extent), pixels: width }, signal)
      : undefined,
    [axis, width],
  );
  const losses = useDrawings([], axis.extent, width, intervalMs).value?.losses;
  const half =
    Math.max(NARROWEST_WINDOW, (viewer.window.end - viewer.window.begin) / scale.pixel) / 2;
  const middle = viewer.isFollowing
    ? width - half
    : scale.x((viewer.window.begin + viewer.window.end) / 2);

  function paint(surface: Surface) {
    const { pen, palette } = surface;
    pen.fillStyle = palette.accent;
    pen.globalAlpha = 0.75;
    if (density) paintBars(surface, density, HEIGHT, 2, HEIGHT - 6);
    pen.globalAlpha = 1;
    if (view.window) {
      Object.assign(pen, { fillStyle: palette.veil, strokeStyle: palette.text });
      pen.fillRect(0, 0, middle - half, HEIGHT);
      pen.fillRect(middle + half, 0, width, HEIGHT);
      pen.strokeRect(Math.round(middle - half) + 0.5, 0.5, Math.round(2 * half), HEIGHT - 1);
    }
    paintLosses(surface, losses ?? [], 0, HEIGHT, 0.12);
    paintLossMarks(surface, losses ?? [], 0, 10);
    paintMarkers(surface, view.selection, cursorTime);
  }

  function onPointerDown(event: PointerEvent) {
    const [x, start] = [xOf(event), viewer.window];
    const moveBy = (pixels: number) =>
      moveWindow(() => panned(start, (pixels * scale.pixel) / (start.end - start.begin)));
    const onDrag =
      view.window && Math.abs(x - middle) <= half
        ? (to: number) => moveBy(to - x)
        : (to: number) => moveWindow(() => between(scale.time(x), scale.time(to)));
    followPress(event, event.shiftKey ? measuring(viewer, scale, x) : { onDrag }, () => {
      moveBy(x - middle);
      void viewer.jump({ timeNs: axis.timeOf(scale.time(x)), isNearest: true });
    });
  }

  return (
    <canvas
      ref={useCanvas(scale, HEIGHT, paint, [
        density,
        losses,
        view.window && middle,
        Math.round(half),
        view.selection,
        cursorTime,
      ])}
      class="overview"
      role="img"
      aria-label="Overview: events over the whole trace"
      aria-busy={!(isFresh && status.totals?.isComplete)}
      onPointerDown={onPointerDown}
      onWheel={(event) => onWheel(event, viewer, scale, 0.5)}
    />
  );
}
