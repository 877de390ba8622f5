// Files that are written in pieces, as Blobs. Browsers move large ones to disk by themselves.

import { storedBlob } from './blob-store.js';

export class BlobOutput {
  readonly #files = new Map<string, { parts: Blob[]; size: number }>();

  async write(path: string, offset: number, bytes: Uint8Array): Promise<void> {
    const file = this.#files.get(path) ?? { parts: [], size: 0 };
    this.#files.set(path, file);
    const part = await storedBlob(bytes);
    if (offset >= file.size) {
      file.parts.push(part);
      file.size += part.size;
    } else {
      const old = new Blob(file.parts);
      file.parts = [old.slice(0, offset), part, old.slice(offset + part.size)];
    }
  }

  async clear(): Promise<void> {
    this.#files.clear();
  }

  /** By their paths. */
  files(): [string, Blob][] {
    return Array.from(this.#files, ([path, { parts }]) => [path, new Blob(parts)]);
  }
}
