// A file on a server, read by range where the server allows it.

import type { RangeReader } from '../api/sources.js';
import type { SourceFile } from '../files/files.js';
import { joined } from '../files/joined.js';
import type { Session } from '../files/session.js';
import { download } from './download.js';
import { bodyOf, FailedRequest, isSentToFolder, request } from './request.js';
import { shownUrl } from './shown-url.js';

/** The first request also settles what kind of file it is, and brings a small one whole. */
const HEAD_BYTES = 8 << 10;

const CHANGED = 'it changed on the server while it was read';

/** What the first range tells. */
interface Start {
  readonly head: Uint8Array;
  readonly size: number | undefined;
  readonly version: string | null;
}

/** Gives nothing if the server redirects to a folder. */
export async function openUrl(session: Session, url: URL): Promise<SourceFile | undefined> {
  let isAnswered = false;
  const probe = async (response: Response) => {
    isAnswered = true;
    if (isSentToFolder(response)) return 'folder';
    if (response.status === 416) return { head: new Uint8Array(), size: 0, version: null };
    if (response.status === 206) return startOf(response);
    return download(session, url, response, 'the server does not serve ranges');
  };
  const first = await request(session, url, { range: `0-${HEAD_BYTES - 1}` }, probe).catch(
    (cause) => {
      // Browsers fail a request whose answer is a range of compressed bytes, and do not say why.
      if (isAnswered || !(cause instanceof FailedRequest)) throw cause;
      return undefined;
    },
  );
  if (first === 'folder') return undefined;
  const whole = (reason: string) =>
    request(session, url, {}, (response) => download(session, url, response, reason));
  if (!first) return whole('the server gives no usable ranges');
  if ('read' in first) return first;
  const size = first.size ?? (await sizeOf(session, url));
  if (size === undefined) return whole('the server does not tell its size');
  return { path: shownUrl(url), isRemote: true, ...rangeReader(session, url, { ...first, size }) };
}

/** Gives nothing if the range is one of compressed bytes, which cannot be expanded by itself. */
async function startOf(response: Response): Promise<Start | undefined> {
  const { headers } = response;
  if ((headers.get('content-encoding') ?? 'identity') !== 'identity') return undefined;
  // CORS can hide the encoding, but not the length.
  const head = await bodyOf(response, HEAD_BYTES).catch(() => undefined);
  if (!head || head.length !== (count(headers.get('content-length')) ?? head.length))
    return undefined;
  return { head, size: rangeOf(response).size, version: versionOf(response) };
}

/** For when CORS hides `Content-Range`. The range keeps the server from compressing. */
function sizeOf(session: Session, url: URL): Promise<number | undefined> {
  const length = async ({ ok, headers }: Response) =>
    ok ? count(headers.get('content-length')) : undefined;
  return request(session, url, { method: 'HEAD', range: '0-' }, length).catch(() => undefined);
}

function rangeReader(
  session: Session,
  url: URL,
  { head, size, version }: Start & { size: number },
): RangeReader {
  const readSome = (offset: number, end: number) =>
    request(session, url, { range: `${offset}-${end - 1}` }, async (response) => {
      const told = rangeOf(response);
      const isOther = version !== null && (versionOf(response) ?? version) !== version;
      if (response.status === 416 || isOther || (told.size ?? size) !== size)
        throw new Error(CHANGED);
      const isWhole = response.status === 200 && offset === 0 && end === size;
      const fits = isWhole || (response.status === 206 && (told.start ?? offset) === offset);
      const bytes = fits ? await bodyOf(response, end - offset) : undefined;
      if (!bytes?.length) throw new Error(`the server did not give the range from byte ${offset}`);
      return bytes;
    });
  return {
    size,
    async read(offset, length) {
      const end = offset + length;
      if (length === 0 || end <= head.length) return head.subarray(offset, end);
      const parts = [];
      // Some servers give only so much at a time.
      for (let next = offset; next < end; ) {
        const part = await readSome(next, end);
        if (part.length === length) return part;
        parts.push(part);
        next += part.length;
      }
      return joined(parts);
    },
  };
}

function rangeOf({ headers }: Response): Record<'start' | 'size', number | undefined> {
  const [, start, size] =
    /^bytes (\d+)-\d+\/(\d+|\*)$/i.exec(headers.get('content-range') ?? '') ?? [];
  return { start: count(start), size: count(size) };
}

function versionOf({ headers }: Response): string | null {
  return headers.get('etag') ?? headers.get('last-modified');
}

function count(text: string | null | undefined): number | undefined {
  return /^\d{1,15}$/.test(text ?? '') ? Number(text) : undefined;
}
