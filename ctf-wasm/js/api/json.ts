import type { Json } from './events.js';

/**
 * An event, a field, a problem, a summary or metadata as plain JSON values, with nothing lost. What
 * JSON has no number for becomes a string: a `bigint` its digits, and `NaN`, `Infinity`, `-Infinity`
 * and `-0` their names. A blob becomes lower-case hexadecimal.
 */
export function toJSON(value: unknown): Json {
  if (typeof value === 'bigint') return value.toString();
  if (Object.is(value, -0)) return '-0';
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value !== 'object' || value === null) return null;
  if (value instanceof Uint8Array) return Array.from(value, hexByte).join('');
  if (Array.isArray(value)) return value.map(toJSON);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(members.map(([name, member]) => [name, toJSON(member)]));
}

export function hexByte(byte: number): string {
  return byte.toString(16).padStart(2, '0');
}
