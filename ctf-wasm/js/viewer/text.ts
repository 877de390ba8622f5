// Text and times, as `ctf` reads and writes them. `loadDecoder` must have finished.

import { withRulesErrors } from '../api/rules-error.js';
import { bindings } from '../wasm/load.js';

/** The text of a file. A byte order mark decides its encoding, and otherwise it is UTF-8. */
export function decodeText(bytes: Uint8Array): string {
  return bindings().fileText(bytes);
}

/** Exact, to nine decimals. */
export function formatSeconds(nanoseconds: bigint): string {
  return bindings().formatSeconds(nanoseconds);
}

/** With its unit, and four significant digits unless `digits` says otherwise. */
export function formatDuration(nanoseconds: number | bigint, digits?: number): string {
  return bindings().formatDuration(Number(nanoseconds), digits);
}

/** Whether a time counts from 1970, and not from a boot. */
export function isDate(nanoseconds: bigint): boolean {
  return bindings().isDate(nanoseconds);
}

/** Those of the `[[span]]` tables of a file of rules. It throws a `RulesError` for a mistake. */
export function ownSpanNames(rules: string): string[] {
  return withRulesErrors(() => bindings().ownSpanNames(rules));
}

/** Whether a file that starts with these bytes is meant as saved statistics. */
export function startsLikeBaseline(start: Uint8Array): boolean {
  return bindings().startsLikeBaseline(start);
}

export function mostBaselineBytes(): number {
  return bindings().ComparedRun.mostBytes();
}
