import type { Problem } from './events.js';

/** A problem's file and its place in it, as the command-line tool writes them. */
export function placeOf({ file, line, column, offset }: Problem): string {
  if (line !== undefined) return `${file}:${line}:${column}`;
  return offset === undefined ? file : `${file}: byte ${offset}`;
}

export function fileProblem(file: string, message: string): Problem {
  const losses = { lostEvents: 0n, lostPackets: 0n, skippedBytes: 0n };
  return { severity: 'error', kind: 'file', file, message, losses };
}

export function unreadable(file: string, cause: unknown): Problem {
  return fileProblem(file, `cannot be read: ${messageOf(cause)}`);
}

export function messageOf(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}
