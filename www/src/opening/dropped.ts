// Lists what was dropped.

import { isHidden, leftOut, listDirectory } from 'ctf-wasm/unstable';
import { startDecoder } from '../decoder.js';
import type { InputFile } from '../protocol.js';
import { type Input, inputOf } from './input.js';

type Listed = Pick<Input, 'problems'> & { readonly files: readonly InputFile[] };

interface DroppedItem extends DataTransferItem {
  getAsFileSystemHandle?(): Promise<FileSystemHandle | null>;
}

/** Must be called during the drop event: the items are gone after it. */
export async function droppedInput(transfer: DataTransfer): Promise<Input> {
  const items = [...transfer.items].filter((item) => item.kind === 'file');
  const { files, problems } = merge(await Promise.all(items.map(listItem)));
  return inputOf(files, problems);
}

async function listItem(item: DroppedItem): Promise<Listed> {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  if (!entry?.isDirectory) return { files: file ? [[file.name, file]] : [], problems: [] };
  // Chromium's entries fail on file://. Its handles work, but leave out names that Windows forbids.
  const needsHandle = location.protocol === 'file:';
  const handle = needsHandle && (await item.getAsFileSystemHandle?.().catch(() => null));
  await startDecoder();
  return handle ? listDirectory(handle as FileSystemDirectoryHandle) : listEntry(entry);
}

async function listEntry(entry: FileSystemEntry): Promise<Listed> {
  const path = entry.fullPath.replace(/^\//, '');
  try {
    if (entry.isDirectory) {
      const children = await childrenOf(entry as FileSystemDirectoryEntry);
      const visible = children.filter((child) => !isHidden({ path: child.fullPath }));
      return merge(await Promise.all(visible.map(listEntry)));
    }
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return { files: [[path, file]], problems: [] };
  } catch (cause) {
    return { files: [], problems: [leftOut(path, cause)] };
  }
}

async function childrenOf(directory: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = directory.createReader();
  const children = [];
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (some.length === 0) return children;
    children.push(...some);
  }
}

function merge(parts: readonly Listed[]): Listed {
  return {
    files: parts.flatMap((part) => part.files),
    problems: parts.flatMap((part) => part.problems),
  };
}
