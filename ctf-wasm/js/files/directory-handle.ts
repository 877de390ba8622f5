import type { Problem } from '../api/events.js';
import type { DirectoryHandleLike, FileLike } from '../api/sources.js';
import { leftOut } from './failed-read.js';
import { isHidden } from './names.js';

export interface DirectoryListing {
  readonly files: [path: string, file: FileLike][];
  /** What could not be listed. */
  readonly problems: Problem[];
}

export function isDirectoryHandle(value: object): value is DirectoryHandleLike {
  const handle = value as Partial<DirectoryHandleLike>;
  return handle.kind === 'directory' && typeof handle.values === 'function';
}

/** The visible files and those of captures under a directory. Their paths start with its name. */
export async function listDirectory(root: DirectoryHandleLike): Promise<DirectoryListing> {
  const listing: DirectoryListing = { files: [], problems: [] };
  async function add(handle: object, path: string): Promise<void> {
    try {
      if (isDirectoryHandle(handle)) {
        for await (const entry of handle.values()) {
          const inner = `${path}/${entry.name}`;
          if (!isHidden({ path: inner })) await add(entry, inner);
        }
      } else {
        listing.files.push([path, await (handle as FileSystemFileHandle).getFile()]);
      }
    } catch (cause) {
      listing.problems.push(leftOut(path, cause));
    }
  }
  await add(root, root.name);
  return listing;
}
