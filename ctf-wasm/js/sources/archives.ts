// Drives the import of archives.

import type { Problem } from '../api/events.js';
import { messageOf } from '../api/problem.js';
import { pause } from '../async/pause.js';
import { untilAborted } from '../async/waits.js';
import { type Found, pathsAndSizes, type SourceFile } from '../files/files.js';
import type { Session } from '../files/session.js';
import type { Importer } from '../generated/bindings.js';
import { answer } from '../jobs/job.js';
import { bindings } from '../wasm/load.js';

/** As `src/full/import.rs` writes it. */
interface Contents {
  readonly members: readonly { path: string; file: number; offset: number; size: number }[];
  readonly problems: readonly Problem[];
  readonly wanted: string | undefined;
}

export interface Unpacked extends Found {
  /** The name of a file beside it that it needs, and that was not given. */
  readonly wanted: string | undefined;
}

/** Bytes in memory are read without a turn of the event loop, in which an abort could fire. */
const PAUSE_INTERVAL_MS = 50;

/** The members of those `files` that are archives or JSON CTF. */
export async function openArchives(
  session: Session,
  files: readonly SourceFile[],
): Promise<Map<SourceFile, Unpacked>> {
  const opened = new Map<SourceFile, Unpacked>();
  if (files.length === 0) return opened;
  const { scratch } = session;
  const start = scratch.size;
  const unpacked = {
    path: 'the temporary file',
    size: 0,
    read: (at: number, length: number) => scratch.read(start + at, length),
  };
  const stores: readonly SourceFile[] = [...files, unpacked];
  const importer = new (bindings().Importer)(
    ...pathsAndSizes(files),
    files.some((file) => file.isRemote),
  );
  await drive(session, importer, stores).catch((cause) => {
    importer.free();
    throw cause;
  });
  const outcome: (Contents | undefined)[] = importer.finish();
  for (const [index, contents] of outcome.entries()) {
    if (!contents) continue;
    const members = contents.members.map(({ path, file, offset, size }): SourceFile => {
      const store = stores[file] as SourceFile;
      const { stream } = store;
      return {
        path,
        size,
        read: (at, length) => store.read(offset + at, length),
        ...(stream && { stream: (start, end) => stream(offset + start, offset + end) }),
      };
    });
    opened.set(files[index] as SourceFile, { ...contents, files: members });
  }
  return opened;
}

async function drive(
  session: Session,
  importer: Importer,
  stores: readonly SourceFile[],
): Promise<void> {
  const before = session.progress;
  let due = performance.now() + PAUSE_INTERVAL_MS;
  for (let need = importer.step(); need; need = importer.step()) {
    if (need instanceof Uint8Array) {
      await session.scratch.append(need).catch((cause) => importer.appendFailed(messageOf(cause)));
    } else {
      importer.fill(await untilAborted(answer(need, stores), session.signal));
    }
    session.progress = before + (1 - before) * importer.progress();
    if (performance.now() >= due) {
      await pause();
      due = performance.now() + PAUSE_INTERVAL_MS;
    }
    session.signal.throwIfAborted();
  }
}
