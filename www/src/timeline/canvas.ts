// What the timeline's canvases have in common.

import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Range } from '../state/view.js';
import { FONT, type Palette, usePalette } from './palette.js';
import type { Scale } from './scale.js';

export interface Surface {
  readonly pen: CanvasRenderingContext2D;
  readonly palette: Palette;
  readonly scale: Scale;
  readonly height: number;
}

/** Gives the reference for a canvas, which is painted again whenever `inputs` change. */
export function useCanvas(
  scale: Scale,
  height: number,
  paint: (surface: Surface) => void,
  inputs: readonly unknown[],
) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const palette = usePalette();
  const { width, range } = scale;
  useLayoutEffect(() => {
    const pen = canvas.current?.getContext('2d');
    if (!pen) return;
    const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (pen.canvas.width !== across || pen.canvas.height !== down)
      Object.assign(pen.canvas, { width: across, height: down });
    Object.assign(pen.canvas.style, { width: `${width}px`, height: `${height}px` });
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: FONT, textBaseline: 'middle' });
    paint({ pen, palette, scale, height });
  }, [palette, width, height, range.begin, range.end, ...inputs]);
  return canvas;
}

/** The selection with its two markers, and the cursor. */
export function paintMarkers(
  { pen, palette, scale, height }: Surface,
  selection: Range | undefined,
  cursor: number | undefined,
): void {
  const line = (time: number) => pen.fillRect(Math.floor(scale.nearX(time)), 0, 1, height);
  if (selection) {
    const left = scale.nearX(selection.begin);
    pen.fillStyle = palette.selection;
    pen.fillRect(left, 0, scale.nearX(selection.end) - left, height);
    pen.fillStyle = palette.accent;
    line(selection.begin);
    line(selection.end);
  }
  pen.fillStyle = palette.text;
  if (cursor !== undefined) line(cursor);
}
