// From what the user chose to what the decoder opens.

import type { BlobLike, OpenOptions, TraceSource } from 'ctf-wasm';
import { fileProblem, TraceError } from 'ctf-wasm/unstable';
import type { InputFile, ServedFile, Source } from './protocol.js';

/** `ctf view` and the bridge give no more at once. */
const LONGEST_RANGE = 4 << 20;

export function toSource(what: Source): { source: TraceSource; options: OpenOptions } {
  if ('urls' in what) {
    return { source: what.urls, options: what.metadata ? { metadata: what.metadata } : {} };
  }
  const byPath = new Map<string, BlobLike>();
  for (const [path, file] of what.files) {
    if (byPath.has(path)) {
      const advice = 'two files have this path; open a folder that holds both';
      throw new TraceError(fileProblem(path, advice));
    }
    byPath.set(path, blobOf(path, file));
  }
  const path = what.metadata;
  const metadata = path === undefined ? undefined : byPath.get(path);
  byPath.delete(path ?? '');
  return { source: Object.fromEntries(byPath), options: metadata ? { metadata } : {} };
}

export function blobOf(path: string, file: InputFile[1]): BlobLike {
  return 'url' in file ? servedBlob(path, file) : file;
}

function servedBlob(name: string, { url, size }: ServedFile): BlobLike & { name: string } {
  const readRange = async (start: number, end: number) => {
    const headers = { range: `bytes=${start}-${end - 1}` };
    const response = await fetch(url, { headers }).catch((cause) => {
      throw new Error('its server has stopped, or cannot be reached', { cause });
    });
    if (response.status !== 206) throw new Error(`the server answered ${response.status}`);
    return response.arrayBuffer();
  };
  const read = async (start: number, end: number) => {
    const parts = [];
    for (let at = start; at < end; at += LONGEST_RANGE) {
      parts.push(await readRange(at, Math.min(at + LONGEST_RANGE, end)));
    }
    return parts.length === 1 ? (parts[0] as ArrayBuffer) : new Blob(parts).arrayBuffer();
  };
  return {
    name,
    size,
    slice: (start, end) => ({ arrayBuffer: () => read(start, Math.min(end, size)) }),
  };
}
