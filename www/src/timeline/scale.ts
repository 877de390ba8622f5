import type { Range } from '../state/view.js';

/** Times across a width. */
export class Scale {
  readonly range: Range;
  readonly width: number;
  /** The nanoseconds in a pixel. */
  readonly pixel: number;

  constructor(range: Range, width: number) {
    this.range = range;
    this.width = width;
    this.pixel = (range.end - range.begin) / Math.max(1, width);
  }

  x(time: number): number {
    return (time - this.range.begin) / this.pixel;
  }

  /** Canvases lose precision far outside their edges. */
  nearX(time: number): number {
    return Math.max(-100, Math.min(this.x(time), this.width + 100));
  }

  time(x: number): number {
    return this.range.begin + x * this.pixel;
  }
}
