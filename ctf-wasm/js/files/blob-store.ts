// Scratch room in browsers, which move large Blobs to disk by themselves.

import { messageOf } from '../api/problem.js';
import { blobReader } from './contents.js';
import type { Store } from './scratch.js';

export async function storedBlob(bytes: Uint8Array): Promise<Blob> {
  const blob = new Blob([bytes as Uint8Array<ArrayBuffer>]);
  try {
    // Only a read waits until the browser has stored it, and tells if it could not.
    await blob.slice(-1).arrayBuffer();
  } catch (cause) {
    throw new Error(`the browser has no room for it (${messageOf(cause)})`, { cause });
  }
  return blob;
}

export async function blobStore(): Promise<Store> {
  const parts: Blob[] = [];
  let whole: Blob | undefined;
  return {
    async append(bytes) {
      parts.push(await storedBlob(bytes));
      whole = undefined;
    },
    async read(offset, length) {
      whole ??= new Blob(parts);
      return blobReader(whole).read(offset, length);
    },
    close() {
      parts.length = 0;
      whole = undefined;
    },
  };
}
