// From what the user chose to what the decoder opens.

import { type BlobLike, type OpenOptions, TraceError, type TraceSource } from 'ctf-wasm';
import { fileProblem } from 'ctf-wasm/unstable';
import type { InputFile, ServedFile, Source } from '../protocol.js';

const USUAL_METADATA = /(^|\/)metadata(\.txt)?$/;
/** Among more files than this, a capture and its metadata were not picked by hand. */
const MOST_SNIFFED = 64;
const SNIFFED_BYTES = 4096;
/** TSDL, CTF 2, the proposal for it, and the magic number of metadata packets in Windows-1252. */
const METADATA_START =
  /^(ï»¿)?\s*(\/\*\s*CTF|.\s*\{[^}]*"preamble"|\[\s*"CTF)|^W.Ñu|^uÑ.W|^\s*(typealias\s|trace\s*\{)/ms;
/** It names its own metadata. */
const JSON_CTF_START = /^(ï»¿)?\s*\{.*"(metadata|packets)"\s*:/s;

export async function toSource(
  what: Source,
): Promise<{ source: TraceSource; options: OpenOptions }> {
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
  const path = what.metadata ?? (await oddlyNamedMetadata(byPath));
  const metadata = path === undefined ? undefined : byPath.get(path);
  byPath.delete(path ?? '');
  return { source: Object.fromEntries(byPath), options: metadata ? { metadata } : {} };
}

/** The path of the metadata that came with a raw capture, under a name such as `board.tsdl`. */
async function oddlyNamedMetadata(
  files: ReadonlyMap<string, BlobLike>,
): Promise<string | undefined> {
  const paths = [...files.keys()];
  if (paths.length > MOST_SNIFFED || paths.some((path) => USUAL_METADATA.test(path)))
    return undefined;
  const found = [];
  for (const [path, file] of files) {
    const start = await file
      .slice(0, SNIFFED_BYTES)
      .arrayBuffer()
      .catch(() => undefined);
    // A tar file shows the text of its first member, after a header that is mostly zeros.
    const [text = ''] = new TextDecoder('latin1').decode(start).split('\0');
    if (JSON_CTF_START.test(text)) return undefined;
    if (METADATA_START.test(text)) found.push(path);
  }
  if (found.length < 2) return found[0];
  const message = `${found.join(' and ')} all look like metadata; open one of them with its capture`;
  throw new TraceError(fileProblem('', message));
}

export function blobOf(path: string, file: InputFile[1]): BlobLike {
  return 'url' in file ? servedBlob(path, file) : file;
}

function servedBlob(name: string, { url, size }: ServedFile): BlobLike & { name: string } {
  const read = async (start: number, end: number) => {
    // HTTP has no way to ask for an empty range.
    if (end <= start) return new ArrayBuffer(0);
    const response = await fetch(url, { headers: { range: `bytes=${start}-${end - 1}` } });
    if (response.status !== 206) throw new Error(`the server answered ${response.status}`);
    return response.arrayBuffer();
  };
  return {
    name,
    size,
    slice: (start, end) => ({ arrayBuffer: () => read(start, Math.min(end, size)) }),
  };
}
