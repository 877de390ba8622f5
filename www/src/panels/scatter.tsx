// The duration of each instance of a span against its time. A click on a dot leads to it.

import type { Dot, ScatterSubject } from 'ctf-wasm/unstable';
import { useMemo, useRef, useState } from 'preact/hooks';
import { counted, withHex } from '../format.js';
import { useViewer } from '../state/context.js';
import { useSize } from '../state/use-size.js';
import { type Surface, useCanvas } from '../timeline/canvas.js';
import { Scale } from '../timeline/scale.js';
import { ticksOf } from '../timeline/ticks.js';
import { type Tip, Tooltip } from '../timeline/tooltip.js';
import { useSurveyed } from './use-surveyed.js';

const HEIGHT = 130;
const [TOP, BOTTOM] = [20, HEIGHT - 20];
const REACH_PIXELS = 10;

export function Scatter({ name, subject }: { name: string; subject: ScatterSubject }) {
  const { client, axis, jumpToInstance } = useViewer();
  const holder = useRef<HTMLDivElement>(null);
  const { width } = useSize(holder);
  const [tip, setTip] = useState<Tip>();
  const { value, isFresh, error } = useSurveyed(
    (times, signal) => client.ask('scatter', { subject, ...times }, signal),
    JSON.stringify(subject),
  );
  const { range: { begin, end } = axis.extent, found: dots = [] } = value ?? {};
  const margin = 0.01 * (end - begin) + 1;
  const scale = useMemo(
    () => new Scale({ begin: begin - margin, end: end + margin }, width),
    [begin, end, width],
  );
  const longest = dots.reduce((most, { durationNs }) => Math.max(most, durationNs), 0);
  const placeOf = ({ beginNs, durationNs }: Dot) =>
    [
      scale.x(axis.offsetOf(beginNs)),
      BOTTOM - ((BOTTOM - TOP) * durationNs) / (longest || 1),
    ] as const;

  function paint({ pen, palette }: Surface) {
    const ticks = ticksOf(axis, scale);
    pen.fillStyle = palette.line;
    for (const y of [TOP, BOTTOM]) pen.fillRect(0, y, width, 1);
    for (const { time } of ticks) pen.fillRect(Math.floor(scale.x(time)), TOP, 1, HEIGHT);
    pen.fillStyle = palette.quiet;
    for (const { time, text } of ticks) pen.fillText(text, scale.x(time) + 4, HEIGHT - 8);
    if (dots.length > 0) pen.fillText(`From 0 to ${axis.formatLength(longest)}`, 0, 8);
    pen.fillStyle = palette.accent;
    pen.globalAlpha = 0.75;
    for (const [x, y] of dots.map(placeOf)) pen.fillRect(x - 2, y - 2, 4, 4);
  }

  function dotAt({ offsetX, offsetY }: MouseEvent): Dot | undefined {
    const near = dots.map((dot) => {
      const [x, y] = placeOf(dot);
      return { dot, distance: Math.hypot(x - offsetX, y - offsetY) };
    });
    return near
      .filter(({ distance }) => distance <= REACH_PIXELS)
      .sort((a, b) => a.distance - b.distance)[0]?.dot;
  }

  function onPointerMove(event: PointerEvent) {
    const dot = dotAt(event);
    const lines = dot && [
      withHex(dot.label),
      axis.formatLength(dot.durationNs),
      `at ${axis.formatMoment(axis.offsetOf(dot.beginNs))}`,
      ...(dot.count > 1 ? [`the longest of ${counted(dot.count, 'instance')} here`] : []),
    ];
    setTip(lines && { x: event.clientX, y: event.clientY, lines });
  }

  function onClick(event: MouseEvent) {
    const dot = dotAt(event);
    if (dot) jumpToInstance(dot);
  }

  return (
    <div ref={holder} class={isFresh ? 'scatter' : 'scatter stale'} aria-busy={!isFresh}>
      <canvas
        ref={useCanvas(scale, HEIGHT, paint, [value, axis.mode])}
        role="img"
        aria-label={`Durations of ${name} over time`}
        style={{ cursor: tip ? 'pointer' : '' }}
        onPointerMove={onPointerMove}
        onPointerLeave={() => setTip(undefined)}
        onClick={onClick}
      />
      {error && <p class="advice error">{error}</p>}
      {tip && <Tooltip tip={tip} />}
    </div>
  );
}
