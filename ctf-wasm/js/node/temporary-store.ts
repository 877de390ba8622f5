// Scratch room in Node.

import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../api/problem.js';
import type { Store } from '../files/scratch.js';
import { readFully } from './descriptors.js';

/** For traces that are dropped without being closed. */
const abandoned = new FinalizationRegistry(release);

/** The file loses its name at once, so it is gone however the process ends. */
export async function temporaryStore(): Promise<Store> {
  const path = join(tmpdir(), `ctf-wasm-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600).catch(explain);
  await unlink(path).catch(explain);
  let size = 0;
  const store: Store = {
    async append(bytes) {
      for (let done = 0; done < bytes.length; ) {
        done += (await file.write(bytes, done, bytes.length - done, size + done).catch(explain))
          .bytesWritten;
      }
      size += bytes.length;
    },
    read: (offset, length) => readFully(file, offset, Buffer.allocUnsafeSlow(length)),
    close: () => release(file),
  };
  abandoned.register(store, file);
  return store;
}

function release(file: FileHandle): void {
  // Its bytes are not wanted, so nothing is lost if this fails.
  file.close().catch(() => {});
}

function explain(cause: unknown): never {
  const advice = `${process.platform === 'win32' ? 'TEMP' : 'TMPDIR'} names another folder`;
  throw new Error(`writing in ${tmpdir()} failed: ${messageOf(cause)}; ${advice}`, { cause });
}
