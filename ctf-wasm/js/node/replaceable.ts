// Tells the output of a conversion from a user's own files, by the rules of `replaceable.rs`.

import { isUtf8 } from 'node:buffer';
import { open, readdir } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';

const SNIFFED_BYTES = 512;
const MAGIC = /^(c1fc1fc1|c11ffcc1)/;

export async function isLikeOutput(folder: string, sources: readonly string[]): Promise<boolean> {
  const entries = await readdir(folder, { withFileTypes: true });
  const isTrace = entries.some((entry) => entry.name === 'metadata');
  for (const entry of entries) {
    const path = join(folder, entry.name);
    const isOurs = entry.isDirectory()
      ? (isTrace && /^(index|\.hw-bridge)$/.test(entry.name)) || (await isLikeOutput(path, sources))
      : entry.isFile() &&
        (/^(metadata|\.DS_Store)$/.test(entry.name) || (await isWritten(path, isTrace, sources)));
    if (!isOurs) return false;
  }
  return true;
}

async function isWritten(
  path: string,
  isInTrace: boolean,
  sources: readonly string[],
): Promise<boolean> {
  const file = await open(path);
  const { buffer, bytesRead } = await file
    .read(Buffer.alloc(SNIFFED_BYTES), 0, SNIFFED_BYTES, 0)
    .finally(() => file.close());
  const start = buffer.subarray(0, bytesRead);
  if (!isInTrace)
    return extname(path) === '.metadata' || start.toString().startsWith('{\n  "metadata": ');
  const isText = isUtf8(start) && !start.includes(0);
  const hasStreamName = !extname(path) || sources.some((its) => basename(its) === basename(path));
  return bytesRead === 0 || MAGIC.test(start.toString('hex')) || (!isText && hasStreamName);
}
