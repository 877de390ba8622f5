// The built `ctf` and `hw-bridge`, which the package and the page are held to.

import { spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { ROOT } from './traces.mjs';

export const BIN = resolve(ROOT, process.env.BIN ?? 'target/debug');

/** What `ctf` writes with `--json`, whatever its status. */
export function ctfJson(...words) {
  const { stdout, error } = spawnSync(join(BIN, 'ctf'), [...words, '--json'], { encoding: 'utf8' });
  if (error) throw error;
  return JSON.parse(stdout);
}

/** As it would come back from JSON that has numbers for all integers, and `null` for what is absent. */
export function asParsed(value) {
  const plain = (_, part) => (typeof part === 'bigint' ? Number(part) : (part ?? null));
  return JSON.parse(JSON.stringify(value, plain));
}

/** Parsed JSON with its keys as `ctf` spells them. */
export function inSnakeCase(value) {
  if (Array.isArray(value)) return value.map(inSnakeCase);
  if (value === null || typeof value !== 'object') return value;
  const spell = (key) => key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return Object.fromEntries(
    Object.entries(value).map(([key, part]) => [spell(key), inSnakeCase(part)]),
  );
}
