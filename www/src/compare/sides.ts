// The two runs of a comparison.

import { isBaseline } from '../opening/baseline.js';
import { mayBeRaw, withFirmware } from '../opening/firmware.js';
import type { Input } from '../opening/input.js';
import type { ProgramFile, RunSource } from '../protocol.js';

export interface Side {
  readonly name: string;
  readonly run: RunSource;
}

export type Sides = readonly [before: Side, after: Side];

/** What was dropped comes after the open trace, unless it is a baseline. */
export async function sidesWith(open: Input, other: Input): Promise<Sides> {
  const own: Side = { name: open.name, run: 'open' };
  const { name, source, programs = [], problems } = other;
  if (problems[0]) throw new Error(`${problems[0].file}: ${problems[0].message}`);
  if (!source) throw new Error('Choose a trace, or a file that ctf stats --json wrote.');
  const [only, second] = 'files' in source ? source.files : [];
  if (only && !second && (await isBaseline(only))) return [{ name, run: { saved: only } }, own];
  const whole = (mayBeRaw(source) && (await withFirmware(source, programs))) || source;
  return [own, { name, run: { source: whole, programs } }];
}

/** If what is open is two traces, each in a folder or an archive of its own: those, by name. */
export function sidesIn(
  { source }: Input,
  paths: readonly string[],
  programs: readonly ProgramFile[],
): Sides | undefined {
  if (!source || !('files' in source) || source.metadata !== undefined) return undefined;
  const tops = new Set(paths.map((path) => path.split('/')[0] ?? ''));
  const names = [...(tops.size === 2 ? tops : paths)].sort();
  const isIn = (name: string, path: string) => `${path}/`.startsWith(`${name}/`);
  const sides = names.map((name) => {
    const files = source.files.filter(([path]) => isIn(name, path));
    const own = programs.filter(({ trace }) => trace === undefined || isIn(name, trace));
    return files.length > 0 && { name, run: { source: { files }, programs: own } };
  });
  const [before, after, third] = sides;
  return before && after && third === undefined ? [before, after] : undefined;
}
