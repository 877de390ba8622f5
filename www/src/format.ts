// Numbers as the page shows them.

import type { Losses } from 'ctf-wasm';
import { formatDuration } from 'ctf-wasm/unstable';
import { mainAnalysis } from './main-analysis.js';
import type { Status } from './protocol.js';

const COUNT = new Intl.NumberFormat('en-US');
/** Above all of Linux's thread ids. */
const LOWEST_ADDRESS = 1n << 23n;
const LONG_NUMBER = /(?<![\w.-])[1-9]\d{6,19}(?![\w.])/g;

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

/** With every digit. A plot holds doubles, so a wider integer may have been rounded. */
export function formatValue(value: number): string {
  const isRounded = Number.isFinite(value) && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return isRounded ? `about ${value.toPrecision(15).replace(/\.?0+e/, 'e')}` : String(value);
}

/** A name with its addresses in hexadecimal. Any other number that is so large is seldom aligned. */
export function withHex(name: string): string {
  return name.replace(LONG_NUMBER, (digits) => {
    const number = BigInt(digits);
    return number >= LOWEST_ADDRESS && number % 4n === 0n ? `0x${number.toString(16)}` : digits;
  });
}

/** A thread's name without its id. */
export function shortName(name: string): string {
  return withHex(name.replace(/(?<=.) \([^()]*\)$/, ''));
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
  const unpaired = mainAnalysis(analyses)?.unpaired;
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
