// Round times, the losses, and the two markers.

import { formatRate } from '../format.js';
import { useViewer } from '../state/context.js';
import { clamp } from '../state/view.js';
import { type Box, boxesNear } from './boxes.js';
import { paintMarkers, type Surface, useCanvas } from './canvas.js';
import { followPress, hover, measuring, onWheel, xOf } from './gestures.js';
import { paintLossMarks } from './paint-lanes.js';
import type { Scale } from './scale.js';
import type { Tick } from './ticks.js';
import { lossLines, REACH_PIXELS, type Tip } from './tooltip.js';

const HEIGHT = 24;
/** About half of the measurement's width. */
const MEASURE_ROOM = 90;

interface RulerProps {
  scale: Scale;
  ticks: readonly Tick[];
  losses: readonly Box[];
  onTip(tip: Tip | undefined): void;
}

export function Ruler({ scale, ticks, losses, onTip }: RulerProps) {
  const viewer = useViewer();
  const {
    axis,
    cursorTime,
    view: { selection },
  } = viewer;

  function paint(surface: Surface) {
    const { pen, palette } = surface;
    pen.fillStyle = palette.quiet;
    for (const { time, text } of ticks) {
      pen.fillRect(Math.floor(scale.x(time)), 4, 1, HEIGHT);
      pen.fillText(text, scale.x(time) + 4, 10);
    }
    paintLossMarks(surface, losses, HEIGHT, -8);
    paintMarkers(surface, selection, cursorTime);
  }

  function onPointerMove(event: PointerEvent) {
    const near = boxesNear(losses, scale.time(xOf(event)), REACH_PIXELS * scale.pixel);
    hover(xOf(event) / scale.width);
    const lines = lossLines(near, axis);
    onTip(lines.length > 0 ? { x: event.clientX, y: event.clientY, lines } : undefined);
  }

  function onPointerDown(event: PointerEvent) {
    const x = xOf(event);
    followPress(event, measuring(viewer, scale, x), () =>
      viewer.jump({ timeNs: axis.timeOf(scale.time(x)), isNearest: true }),
    );
  }

  const length = selection ? selection.end - selection.begin : 0;
  const middle = selection
    ? (clamp(scale.x(selection.begin), 0, scale.width) +
        clamp(scale.x(selection.end), 0, scale.width)) /
      2
    : 0;
  return (
    <div class="ruler">
      <canvas
        ref={useCanvas(scale, HEIGHT, paint, [ticks, losses, selection, cursorTime])}
        role="img"
        aria-label={`Time from ${axis.formatMoment(scale.range.begin)} to ${axis.formatMoment(scale.range.end)}`}
        onPointerDown={onPointerDown}
        onPointerMove={onPointerMove}
        onWheel={(event) => onWheel(event, viewer, scale)}
      />
      {length > 0 && (
        <output
          class="measure"
          aria-label="Between the markers"
          style={{ left: `${clamp(middle, MEASURE_ROOM, scale.width - MEASURE_ROOM)}px` }}
        >
          {axis.formatExactLength(length)} <span>{formatRate(1, length, 'Hz')}</span>
        </output>
      )}
    </div>
  );
}
