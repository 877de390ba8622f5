// Traces at a path, in Node.

import { open, readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import type { Problem } from './api.js';
import { fileProblem, unreadable } from './problem.js';
import type { Listing, SourceFile } from './source.js';

const METADATA_NAMES = ['metadata', 'metadata.txt'];

/** The visible files under a folder at any depth, or those beside a metadata file. */
export async function listPath(root: string): Promise<Listing> {
  const files: SourceFile[] = [];
  const problems: Problem[] = [];
  const visited = new Set<string>();

  async function add(path: string, depth: number): Promise<void> {
    try {
      const [status, real] = await Promise.all([stat(path), realpath(path)]);
      if (status.isFile()) {
        const read = (offset: number, length: number) => readRange(real, offset, length);
        files.push({ path: shown(path), size: status.size, read });
      } else if (status.isDirectory() && depth > 0 && !visited.has(real)) {
        // Links can lead in a circle.
        visited.add(real);
        for (const name of (await readdir(path)).sort()) {
          if (!name.startsWith('.')) await add(join(path, name), depth - 1);
        }
      }
    } catch (cause) {
      problems.push(unreadable(shown(path), cause));
    }
  }

  const status = await stat(root).catch((cause) => void problems.push(unreadable(root, cause)));
  if (status?.isDirectory()) {
    await add(root, Infinity);
  } else if (status && METADATA_NAMES.includes(basename(root))) {
    await add(dirname(root), 1);
  } else if (status) {
    problems.push(fileProblem(shown(root), "this is not a trace's folder or its metadata"));
  }
  return { name: shown(root), files, problems };
}

/** No file stays open, so thousands of streams cannot run into the limit on descriptors. */
async function readRange(path: string, offset: number, length: number): Promise<Uint8Array> {
  const file = await open(path);
  try {
    const bytes = Buffer.allocUnsafeSlow(length);
    let filled = 0;
    while (filled < length) {
      const { bytesRead } = await file.read(bytes, filled, length - filled, offset + filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return bytes.subarray(0, filled);
  } finally {
    await file.close();
  }
}

function shown(path: string): string {
  return path.replaceAll(sep, '/');
}
