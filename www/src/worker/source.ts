import { type FileContents, type RangeReader, TraceError, type TraceSource } from 'ctf-wasm';
import { fileProblem } from 'ctf-wasm/unstable';
import type { InputFile, ServedFile } from '../messages.js';

export function toSource(files: readonly InputFile[]): TraceSource {
  const byPath = new Map<string, FileContents>();
  for (const [path, file] of files) {
    if (byPath.has(path)) {
      const advice = 'two files have this path; open a folder that holds both';
      throw new TraceError(fileProblem(path, advice));
    }
    byPath.set(path, 'url' in file ? servedReader(file) : file);
  }
  return Object.fromEntries(byPath);
}

function servedReader({ url, size }: ServedFile): RangeReader {
  return {
    size,
    async read(offset, length) {
      // HTTP has no way to ask for an empty range.
      if (length === 0) return new Uint8Array();
      const headers = { range: `bytes=${offset}-${offset + length - 1}` };
      const response = await fetch(url, { headers });
      if (response.status !== 206) throw new Error(`the server answered ${response.status}`);
      return new Uint8Array(await response.arrayBuffer());
    },
  };
}
