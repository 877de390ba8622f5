// Traces at a path, in Node.

import type { Stats } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import type { Problem } from '../api/events.js';
import { toSourceFile } from '../files/contents.js';
import { leftOut, Unavailable } from '../files/failed-read.js';
import type { Found, SourceFile } from '../files/files.js';
import type { Place } from '../files/host.js';
import { BRIDGE_FOLDER, isCaptureFile, isHidden, isReport } from '../files/names.js';
import type { Session } from '../files/session.js';
import { closeIdleFiles, fileReader } from './descriptors.js';

/** A larger one is no report of the bridge's. */
const REPORT_BYTES = 16 << 20;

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
      if (status.isFile()) files.push(await sourceFile(session, path, status));
      if (!status.isDirectory() || depth === 0) return;
      // Links can lead in a circle.
      const real = await realpath(path);
      if (visited.has(real)) return;
      visited.add(real);
      const names = (await readdir(path)).sort();
      // The bridge writes seams before the bytes that they are about, so they are listed after those.
      names.sort((one, other) => Number(one === BRIDGE_FOLDER) - Number(other === BRIDGE_FOLDER));
      for (const name of names) {
        // The bridge's folder counts as part of the trace's own level.
        const inner = join(path, name);
        if (!isHidden({ path: shown(inner) }))
          await add(inner, name === BRIDGE_FOLDER ? 1 : depth - 1);
      }
    } catch (cause) {
      const isGone = (cause as NodeJS.ErrnoException).code === 'ENOENT';
      if (!(isGone && isCaptureFile({ path: shown(path) })))
        problems.push(leftOut(shown(path), cause));
    }
  }

  await add(root, levels);
  return { files, problems };
}

async function sourceFile(session: Session, path: string, { size }: Stats): Promise<SourceFile> {
  // A capture that is under way replaces it each second, by one of another size.
  if (isReport({ path: shown(path) }) && size <= REPORT_BYTES)
    return toSourceFile([shown(path), await readFile(path)]);
  // A listener that is added again is not called again.
  session.signal.addEventListener('abort', closeIdleFiles);
  const readInto = fileReader(resolve(path));
  const read = (offset: number, length: number) => readInto(offset, Buffer.allocUnsafeSlow(length));
  return { path: shown(path), size, read, readInto };
}

function shown(path: string): string {
  return path.replaceAll(sep, '/');
}
