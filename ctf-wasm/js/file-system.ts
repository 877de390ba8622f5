// Traces at a path, in Node.

import type { Stats } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import type { Problem } from './api.js';
import { closeIdleFiles, fileReader } from './descriptors.js';
import { leftOut, Unavailable } from './failed-read.js';
import type { Found, SourceFile } from './files.js';
import type { Place } from './host.js';
import { BRIDGE_FOLDER, isListed } from './names.js';
import type { Session } from './session.js';

export function pathPlace(path: string): Place {
  return {
    path: shown(path),
    key: resolve(path),
    parent: () => pathPlace(dirname(path)),
    sibling: (name) => pathPlace(join(dirname(path), name)),
    async file(session) {
      const status = await stat(path);
      if (status.isDirectory()) return undefined;
      if (!status.isFile()) throw new Unavailable('it is not a regular file');
      return sourceFile(session, path, status);
    },
    list: (session, depth) => listFolder(session, path, depth),
  };
}

async function listFolder(session: Session, root: string, levels: number): Promise<Found> {
  const files: SourceFile[] = [];
  const problems: Problem[] = [];
  const visited = new Set<string>();

  async function add(path: string, depth: number): Promise<void> {
    if (session.signal.aborted) return;
    try {
      const status = await stat(path);
      if (status.isFile()) files.push(sourceFile(session, path, status));
      if (!status.isDirectory() || depth === 0) return;
      // Links can lead in a circle.
      const real = await realpath(path);
      if (visited.has(real)) return;
      visited.add(real);
      for (const name of (await readdir(path)).sort()) {
        // The bridge's folder counts as part of the trace's own level.
        const inner = join(path, name);
        if (isListed(shown(inner))) await add(inner, name === BRIDGE_FOLDER ? 1 : depth - 1);
      }
    } catch (cause) {
      problems.push(leftOut(shown(path), cause));
    }
  }

  await add(root, levels);
  return { files, problems };
}

function sourceFile(session: Session, path: string, { size }: Stats): SourceFile {
  // A listener that is added again is not called again.
  session.signal.addEventListener('abort', closeIdleFiles);
  const readInto = fileReader(resolve(path));
  const read = (offset: number, length: number) => readInto(offset, Buffer.allocUnsafeSlow(length));
  return { path: shown(path), size, read, readInto };
}

function shown(path: string): string {
  return path.replaceAll(sep, '/');
}
