// Numbers as the page shows them.

import type { Losses } from 'ctf-wasm';

export function formatCount(count: number | bigint): string {
  return count.toLocaleString('en-US');
}

export function counted(count: number | bigint, noun: string): string {
  return `${formatCount(count)} ${noun}${Number(count) === 1 ? '' : 's'}`;
}

/** Exact, to nine decimals. */
export function formatSeconds(nanoseconds: bigint): string {
  const digits = String(nanoseconds < 0n ? -nanoseconds : nanoseconds).padStart(10, '0');
  return `${nanoseconds < 0n ? '-' : ''}${digits.slice(0, -9)}.${digits.slice(-9)}`;
}

export function formatDuration(nanoseconds: bigint): string {
  return scaled(Number(nanoseconds), ['ns', 'µs', 'ms', 's']);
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

/** Each unit is a thousand of the one before. */
function scaled(value: number, units: readonly string[]): string {
  const step = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), units.length - 1);
  const digits = (value / 1000 ** step).toLocaleString('en-US', { maximumSignificantDigits: 3 });
  return `${digits} ${units[step]}`;
}
