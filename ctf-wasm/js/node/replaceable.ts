// Lists and reads what a conversion would replace. `replace.rs` in ctf-write decides.

import type { Dirent, Stats } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { StagingPlan } from '../files/host.js';
import { bindings } from '../wasm/load.js';
import { readFully } from './descriptors.js';

/** Throws the reason, if what is at `path` may not be replaced. */
export async function checkReplacing(path: string, status: Stats, plan: StagingPlan) {
  const isEmpty = status.isDirectory() && (await readdir(path)).length === 0;
  const kind = isEmpty ? 'empty-folder' : kindOf(status);
  bindings().checkReplacing(kind, plan.isFolder, plan.overwrite);
  const sourceNames = plan.sources.map((source) => basename(source));
  if (kind === 'folder') await checkFolder(path, sourceNames);
}

async function checkFolder(folder: string, sources: string[]): Promise<void> {
  const entries = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const start = entry.isFile() ? await startOf(join(folder, entry.name)) : [];
    entries.push({ name: entry.name, kind: kindOf(entry), start });
  }
  for (const index of bindings().checkFolder(entries, sources)) {
    await checkFolder(join(folder, entries[index]?.name ?? ''), sources);
  }
}

function kindOf(status: Dirent | Stats) {
  return status.isFile() ? 'file' : status.isDirectory() ? 'folder' : 'special';
}

async function startOf(path: string): Promise<Uint8Array> {
  const file = await open(path);
  return readFully(file, 0, new Uint8Array(bindings().checkedBytes())).finally(() => file.close());
}
