// Numbers as the page shows them.

import type { Losses } from 'ctf-wasm';
import { formatDuration } from 'ctf-wasm/unstable';
import type { Status } from './protocol.js';

const COUNT = new Intl.NumberFormat('en-US');

export function formatCount(count: number | bigint): string {
  return COUNT.format(count);
}

export function counted(count: number | bigint, noun: string): string {
  return `${formatCount(count)} ${noun}${Number(count) === 1 ? '' : 's'}`;
}

/** A trace's length: from a second on, to the millisecond. */
export function formatLength(nanoseconds: bigint): string {
  return formatDuration(nanoseconds, String(nanoseconds / 1_000_000_000n).length + 3);
}

/** `unit` is that of one a second. */
export function formatRate(count: number, nanoseconds: number, unit: '/s' | 'Hz'): string {
  if (nanoseconds <= 0) return '';
  const prefixed = ['', 'k', 'M', 'G'].map((prefix) => prefix + unit);
  return scaled((count * 1e9) / nanoseconds, prefixed);
}

/** As short as it can be without losing a digit of an integer. */
export function formatValue(value: number): string {
  return Number.isInteger(value) || !Number.isFinite(value)
    ? String(value)
    : String(Number(value.toPrecision(6)));
}

export function formatBytes(bytes: number): string {
  return scaled(bytes, ['B', 'kB', 'MB', 'GB', 'TB']);
}

/** The counts that are not zero. */
export function formatLosses({ lostEvents, lostPackets, skippedBytes }: Losses): string {
  const parts = [
    lostEvents > 0n && `${counted(lostEvents, 'event')} discarded by the tracer`,
    lostPackets > 0n && `${counted(lostPackets, 'packet')} missing`,
    skippedBytes > 0n && `${counted(skippedBytes, 'byte')} skipped`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** Those of the totals, and those that the main analysis has found. */
export function formatAllLosses({ totals, analyses }: Status): string {
  const unpaired = analyses?.find(({ isMain }) => isMain)?.unpaired;
  const parts = [
    totals && formatLosses(totals.losses),
    unpaired && `${counted(unpaired, 'place')} where switches or interrupts do not pair`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** To three digits. Each unit is a thousand of the one before. */
function scaled(exact: number, units: readonly string[]): string {
  const value = Number(exact.toPrecision(3));
  const step = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), units.length - 1);
  const number = Number((value / 1000 ** step).toPrecision(3));
  return `${number < 1e-6 ? number.toFixed(0) : number} ${units[step]}`;
}
