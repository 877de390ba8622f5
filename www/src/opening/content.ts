// Tells apart traces whose folders have the same name.

import type { Source } from '../protocol.js';
import { blobOf } from '../source.js';
import { digestOf } from '../state/digest.js';

const SAMPLED_FILES = 8;
const SAMPLED_BYTES = 4096;

const known = new WeakMap<Source, Promise<string | undefined>>();

/** A digest of all paths and sizes, and of the start, the middle and the end of the largest files. */
export function contentOf(source: Source | undefined): Promise<string | undefined> {
  if (!source) return Promise.resolve(undefined);
  const content = known.get(source) ?? digest(source).catch(() => undefined);
  known.set(source, content);
  return content;
}

async function digest(source: Source): Promise<string | undefined> {
  if (!('files' in source)) return undefined;
  // Metadata that is given apart may come only after the first look.
  const files = source.files
    .filter(([path]) => path !== source.metadata)
    .sort(([a, one], [b, other]) => other.size - one.size || (a < b ? -1 : 1));
  const samples = files.slice(0, SAMPLED_FILES).flatMap(([path, file]) =>
    [0, 0.5, 1].map(async (share) => {
      const start = Math.floor(share * Math.max(0, file.size - SAMPLED_BYTES));
      const sample = blobOf(path, file).slice(start, start + SAMPLED_BYTES);
      return new Uint8Array(await sample.arrayBuffer());
    }),
  );
  const listing = files.map(([path, { size }]) => `${path} ${size}\n`);
  return digestOf([...listing, ...(await Promise.all(samples))]);
}
