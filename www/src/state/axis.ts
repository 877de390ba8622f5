// The time axis of a trace: its extent, windows on it, and how its times are written.

import { formatDuration, formatSeconds } from 'ctf-wasm/unstable';
import { formatCount } from '../format.js';
import type { Opened, Status, TimeRange } from '../protocol.js';
import { clamp, type Range, TIME_MODES, type TimeMode } from './view.js';

const NARROWEST_NS = 10;
/** The share of the trace's length that is left free at each end. */
const MARGIN = 0.005;

export class Axis {
  /** The time of the first event. */
  readonly originNs: bigint;
  /** While the events are counted, its end is an estimate. */
  readonly extent: Range;
  readonly hasTimes: boolean;
  /** Those that are on offer. With a drift mended, no frequency turns times into cycles. */
  readonly modes: readonly TimeMode[];
  readonly mode: TimeMode;
  readonly clock: Opened['clock'];

  constructor({ head, clock, hasDrift }: Opened, totals: Status['totals'], mode: TimeMode) {
    const first = head.find((row) => row.timeNs !== undefined)?.timeNs ?? totals?.beginNs;
    this.hasTimes = first !== undefined;
    this.originNs = first ?? 0n;
    this.modes = TIME_MODES.filter((its) => its !== 'cycles' || !hasDrift);
    this.mode = this.modes.includes(mode) ? mode : 'relative';
    this.clock = clock;
    const seen = this.offsetOf(totals?.endNs ?? head.at(-1)?.timeNs ?? this.originNs);
    const length = Math.max(NARROWEST_NS, seen / (totals?.progress || 1));
    this.extent = { begin: -MARGIN * length, end: (1 + MARGIN) * length };
  }

  offsetOf(timeNs: bigint): number {
    return Number(timeNs - this.originNs);
  }

  timeOf(offset: number): bigint {
    return this.originNs + BigInt(Math.round(offset));
  }

  timesOf({ begin, end }: Range): TimeRange {
    return { beginNs: this.timeOf(begin), endNs: this.timeOf(end) };
  }

  /** The nearest window that lies within the trace, or none for the whole of it. */
  fit({ begin, end }: Range): Range | undefined {
    // Far from the first event, a double cannot tell neighbouring nanoseconds apart.
    const length = Math.max(end - begin, NARROWEST_NS, Math.abs(end) * 2 ** -46);
    if (length >= this.extent.end - this.extent.begin) return undefined;
    const start = clamp((begin + end - length) / 2, this.extent.begin, this.extent.end - length);
    return { begin: start, end: start + length };
  }

  /** Cycles are those of the event if they are given, and else worked out. */
  format(timeNs: bigint, cycles?: bigint): string {
    if (this.mode === 'absolute') return formatSeconds(timeNs);
    const count = this.mode === 'cycles' ? (cycles ?? this.cyclesAt(timeNs)) : undefined;
    return count === undefined ? formatSeconds(timeNs - this.originNs) : String(count);
  }

  /** With its unit. */
  formatMoment(offset: number): string {
    return `${this.format(this.timeOf(offset))} ${this.mode === 'cycles' && this.clock ? 'cycles' : 's'}`;
  }

  formatLength(nanoseconds: number, digits?: number): string {
    if (this.mode !== 'cycles' || !this.clock) return formatDuration(nanoseconds, digits);
    return `${formatCount(Math.round((nanoseconds * Number(this.clock.frequency)) / 1e9))} cycles`;
  }

  /** To the nanosecond. */
  formatExactLength(nanoseconds: number): string {
    return this.formatLength(nanoseconds, String(Math.round(nanoseconds)).length);
  }

  /** An event's time is rounded down, so its cycle is the first that is not earlier. */
  cyclesAt(timeNs: bigint): bigint | undefined {
    if (!this.clock) return undefined;
    return ((timeNs - this.clock.offsetNs) * this.clock.frequency + 999_999_999n) / 1_000_000_000n;
  }
}

/** `factor` times as long, with the time at this share of its width staying in place. */
export function zoomed({ begin, end }: Range, factor: number, share: number): Range {
  const pivot = begin + (end - begin) * share;
  const length = Math.max((end - begin) * factor, NARROWEST_NS);
  return { begin: pivot - length * share, end: pivot + length * (1 - share) };
}

/** Later by this share of its width. */
export function panned({ begin, end }: Range, share: number): Range {
  return { begin: begin + (end - begin) * share, end: end + (end - begin) * share };
}
