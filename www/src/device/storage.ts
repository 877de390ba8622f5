// Captures in IndexedDB. A page on file:// is refused the origin's file system, but not this.

import type { FileWrite } from 'ctf-wasm/unstable';
import type { CaptureState } from '../capture.js';

export interface StoredCapture {
  readonly id: string;
  readonly name: string;
  /** In milliseconds since 1970. */
  readonly startedAt: number;
  readonly rules: string | undefined;
  /** Overruns, and errors of the line or the endpoint. */
  readonly linkErrors: number;
  readonly state: CaptureState;
}

const DATABASE = 'ctf-viewer';
const CAPTURES = 'captures';
/** The key of each is its capture's id, its run, its file's name, and the offset of its end. */
const CHUNKS = 'chunks';
/** A read loads whole chunks. */
const CHUNK_BYTES = 1 << 20;

let opening: Promise<IDBDatabase> | undefined;

function resultOf<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export function openStorage(): Promise<IDBDatabase> {
  const forget = () => {
    opening = undefined;
  };
  opening ??= connect().then(
    (database) => {
      // Clearing the site's data closes it.
      database.onclose = forget;
      return database;
    },
    (cause) => {
      forget();
      throw cause;
    },
  );
  return opening;
}

async function connect(): Promise<IDBDatabase> {
  const request = indexedDB.open(DATABASE, 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore(CAPTURES, { keyPath: 'id' });
    request.result.createObjectStore(CHUNKS);
  };
  return resultOf(request);
}

/** One transaction: all of it happens, or none. */
async function change(
  act: (captures: IDBObjectStore, chunks: IDBObjectStore) => void,
): Promise<void> {
  const transaction = (await openStorage()).transaction([CAPTURES, CHUNKS], 'readwrite');
  act(transaction.objectStore(CAPTURES), transaction.objectStore(CHUNKS));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve();
    transaction.onabort = () => reject(transaction.error ?? new Error('the write was cancelled'));
  });
}

/** An array sorts after every number and string. */
function keysUnder(...prefix: IDBValidKey[]): IDBKeyRange {
  return IDBKeyRange.bound(prefix, [...prefix, []]);
}

export async function listCaptures(): Promise<StoredCapture[]> {
  const captures = (await openStorage()).transaction(CAPTURES).objectStore(CAPTURES);
  const all: StoredCapture[] = await resultOf(captures.getAll());
  return all.sort((one, other) => other.startedAt - one.startedAt);
}

/** Stores pieces, each with its offset, together with the record that tells of them. */
export function storeCapture(
  capture: StoredCapture,
  pieces: readonly (readonly [FileWrite, offset: number])[],
): Promise<void> {
  return change((captures, chunks) => {
    for (const [[run, name, bytes, replaces], offset] of pieces) {
      if (replaces) chunks.delete(keysUnder(capture.id, run, name));
      for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
        // IndexedDB would store the whole buffer behind a view.
        const chunk = bytes.slice(start, start + CHUNK_BYTES);
        chunks.put(chunk, [capture.id, run, name, offset + start + chunk.length]);
      }
    }
    captures.put(capture);
  });
}

export function removeCapture(id: string): Promise<void> {
  return change((captures, chunks) => {
    captures.delete(id);
    chunks.delete(keysUnder(id));
  });
}

export async function readStored(
  id: string,
  run: number,
  name: string,
  offset: number,
  length: number,
): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = new Uint8Array(length);
  if (length === 0) return bytes;
  const chunks = (await openStorage()).transaction(CHUNKS).objectStore(CHUNKS);
  const keyAt = (end: number) => [id, run, name, end];
  const fromLast = IDBKeyRange.bound(keyAt(offset + length), keyAt(Number.POSITIVE_INFINITY));
  const lastKey = (await resultOf(chunks.getKey(fromLast))) as ReturnType<typeof keyAt> | undefined;
  if (!lastKey) throw new Error(`${name} is no longer in the browser’s storage`);
  const found: Uint8Array[] = await resultOf(
    chunks.getAll(IDBKeyRange.bound(keyAt(offset), lastKey, true)),
  );
  let start = Number(lastKey.at(-1)) - offset;
  for (const chunk of found.reverse()) {
    start -= chunk.length;
    bytes.set(chunk.subarray(Math.max(-start, 0), length - start), Math.max(start, 0));
  }
  if (start > 0) throw new Error(`a part of ${name} is missing from the browser’s storage`);
  return bytes;
}
