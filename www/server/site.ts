// What the server gives out: the page, a listing, and the files of one trace.

import { openAsBlob } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { basename, resolve } from 'node:path';
import { openTrace, type RangeReader } from 'ctf-wasm';
import { decodeText, loadDecoder, type Queries, queriesOf } from 'ctf-wasm/unstable';

/** Above the largest read that the decoder asks for. */
const RANGE_BYTES = 512 << 20;

export interface Choices {
  readonly traces: readonly string[];
  readonly metadata: string | undefined;
  readonly rules: string | undefined;
  readonly programs: readonly string[];
}

export interface Site {
  readonly page: string;
  readonly listing: string;
  /** Only these can be asked for, so no path from a request ever reaches the file system. */
  readonly files: ReadonlyMap<string, RangeReader>;
}

async function programAt(path: string): Promise<RangeReader & { readonly path: string }> {
  const blob = await openAsBlob(path);
  const read = async (offset: number, length: number) =>
    new Uint8Array(await blob.slice(offset, offset + length).arrayBuffer());
  return { path: basename(path), size: blob.size, read };
}

/** The number of folders at the start of all these paths, which the page need not know. */
function sharedFolders(paths: readonly string[]): number {
  const [first = [], ...others] = paths.map((path) => path.split(/[\\/]/).slice(0, -1));
  const differing = first.findIndex((name, depth) => others.some((other) => other[depth] !== name));
  return differing < 0 ? first.length : differing;
}

async function readRules(path: string, queries: Queries): Promise<string> {
  const bytes = await readFile(path);
  await loadDecoder(await readFile(new URL('package/ctf.wasm', import.meta.url)));
  try {
    const rules = decodeText(bytes);
    queries.analyse(rules, false).close();
    return rules;
  } catch (cause) {
    throw new Error(`${path}: ${(cause as Error).message}`);
  }
}

export async function loadSite(choices: Choices): Promise<Site> {
  const { traces, metadata, rules: rulesPath } = choices;
  const roots = traces.map((path) => resolve(path));
  const trace = await openTrace(
    roots,
    metadata === undefined ? {} : { metadata: resolve(metadata) },
  );
  const queries = queriesOf(trace);
  const rules = rulesPath === undefined ? undefined : await readRules(rulesPath, queries);
  // A file that is of no use is refused here, and not only in the page.
  await trace.nameAddresses(choices.programs.map((path) => resolve(path)));
  const programs = await Promise.all(choices.programs.map(programAt));
  const { files } = queries;
  const hidden = sharedFolders([...roots, ...files.map(({ path }) => path)]);
  const shown = (path: string) => path.split('/').slice(hidden).join('/');
  const listing = {
    name: roots.map((root) => basename(root)).join(', '),
    files: files.map(({ path, size }, index) => ({
      path: shown(path),
      size,
      url: `files/${index}`,
    })),
    programs: programs.map(({ path, size }, index) => ({
      path,
      size,
      url: `files/${files.length + index}`,
    })),
    metadata: metadata && queries.metadataTexts().map(([path]) => shown(path))[0],
    // What is wrong with an archive, or with metadata that is left out, is only found here.
    problems: queries.problems
      .filter(({ file }) => !files.some(({ path }) => path === file))
      .map(({ file, message, severity }) => ({ file: shown(file), message, severity })),
    rules,
  };
  const viewer = await readFile(new URL('viewer.html', import.meta.url), 'utf8');
  return {
    page: viewer.replace('<title>', '<meta name="trace-listing" content="trace.json"><title>'),
    listing: JSON.stringify(listing),
    files: new Map([...files, ...programs].map((file, index) => [`/files/${index}`, file])),
  };
}

export function send(
  response: ServerResponse,
  status: number,
  type: string,
  body: string | Uint8Array,
  headers: OutgoingHttpHeaders = {},
): void {
  const common = {
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    'content-length': Buffer.byteLength(body),
  };
  response.writeHead(status, { 'content-type': type, ...common, ...headers }).end(body);
}

async function sendRange(response: ServerResponse, file: RangeReader, header = ''): Promise<void> {
  const [first = NaN, last = NaN] = /^bytes=(\d+)-(\d+)$/.exec(header)?.slice(1).map(Number) ?? [];
  if (!(first <= last && last < file.size && last - first < RANGE_BYTES)) {
    return send(response, 416, 'text/plain', 'ask for one range of bytes within the file');
  }
  send(response, 206, 'application/octet-stream', await file.read(first, last - first + 1), {
    'content-range': `bytes ${first}-${last}/${file.size}`,
  });
}

export async function respond(
  site: Site,
  { url = '', headers }: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  // Another site can point its own name at this address, but its requests then carry that name.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? '')) {
    return send(response, 403, 'text/plain', 'use the address that was printed');
  }
  const [path = ''] = url.split('?');
  const file = site.files.get(path);
  if (path === '/') return send(response, 200, 'text/html; charset=utf-8', site.page);
  if (path === '/trace.json') return send(response, 200, 'application/json', site.listing);
  return file
    ? sendRange(response, file, headers.range)
    : send(response, 404, 'text/plain', 'not found');
}
