// From storage to the user's disk, as one standard trace directory for each run.

import { makeZip } from 'client-zip';
import type { CapturedFile } from '../capture.js';
import { download } from '../controls/download.js';
import { whileReading } from './locks.js';
import { readStored, type StoredCapture } from './storage.js';

const READ_BYTES = 4 << 20;

/** Called with the size of each read. */
export type OnRead = (bytes: number) => void;

export function sizeOf({ state }: StoredCapture): number {
  return state.runs.flatMap((run) => run.files).reduce((sum, file) => sum + file.size, 0);
}

function contentsOf(id: string, run: number, { name, size }: CapturedFile, onRead: OnRead) {
  let offset = 0;
  return new ReadableStream<Uint8Array<ArrayBuffer>>({
    async pull(controller) {
      const bytes = await readStored(id, run, name, offset, Math.min(READ_BYTES, size - offset));
      offset += bytes.length;
      onRead(bytes.length);
      if (bytes.length > 0) controller.enqueue(bytes);
      if (offset === size) controller.close();
    },
  });
}

/** Gives the name that it saved under. `latest` is asked once the user has chosen where. */
export async function saveZip(latest: () => StoredCapture, onRead: OnRead): Promise<string> {
  const suggestedName = `${latest().name}.zip`;
  const target = await window.showSaveFilePicker?.({ suggestedName }).catch((cause) => {
    // A page in a frame of another origin has the picker, but may not show it.
    if (cause.name !== 'SecurityError') throw cause;
  });
  const { id, state } = latest();
  function* members() {
    for (const [index, run] of state.runs.entries()) {
      for (const file of run.files) {
        yield { name: `${run.name}/${file.name}`, input: contentsOf(id, index, file, onRead) };
      }
    }
  }
  await whileReading(id, async () => {
    const zip = makeZip(members());
    if (target) await zip.pipeTo(await target.createWritable());
    else download(suggestedName, await new Response(zip).blob());
  });
  return target?.name ?? suggestedName;
}

async function createFile(root: FileSystemDirectoryHandle, path: string) {
  const folders = path.split('/');
  const name = folders.pop() ?? path;
  let parent = root;
  for (const folder of folders) parent = await parent.getDirectoryHandle(folder, { create: true });
  return parent.getFileHandle(name, { create: true });
}

/** Gives the name of the first run's directory. */
export async function saveDirectories(
  latest: () => StoredCapture,
  onRead: OnRead,
): Promise<string> {
  const parent = await window.showDirectoryPicker?.({ mode: 'readwrite' });
  if (!parent) throw new Error('this browser cannot write to a folder');
  const taken = new Set<string>();
  // Many file systems ignore case.
  for await (const name of parent.keys()) taken.add(name.toLowerCase());
  const { id, name, state } = latest();
  let prefix = '';
  for (let copy = 2; state.runs.some((run) => taken.has(prefix + run.name)); copy++) {
    prefix = `copy${copy}-`;
  }
  await whileReading(id, async () => {
    for (const [index, run] of state.runs.entries()) {
      const directory = await parent.getDirectoryHandle(prefix + run.name, { create: true });
      try {
        for (const file of run.files) {
          const target = await createFile(directory, file.name);
          await contentsOf(id, index, file, onRead).pipeTo(await target.createWritable());
        }
      } catch (cause) {
        // A folder that lacks some streams would still look like a whole trace.
        await parent.removeEntry(directory.name, { recursive: true }).catch(() => undefined);
        throw cause;
      }
    }
  });
  return prefix + name;
}
