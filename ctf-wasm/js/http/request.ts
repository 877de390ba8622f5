// Single requests.

import { messageOf } from '../api/problem.js';
import { Unavailable } from '../files/failed-read.js';
import { joined } from '../files/joined.js';
import type { Session } from '../files/session.js';
import { bindings } from '../wasm/load.js';
import { shownUrl } from './shown-url.js';

/** As `src/full/import.rs` writes them. */
export function limits(): Record<'indexBytes' | 'entries' | 'depth' | 'downloadBytes', number> {
  return bindings().servedLimits();
}

/** Request Timeout and Too Many Requests. */
const BUSY_STATUSES = [408, 429];

/** The network failed, or the browser refused the answer. */
export class FailedRequest extends Error {}

interface Request {
  readonly method?: 'HEAD';
  /** The first byte and the last, as in `0-99` or `0-`. */
  readonly range?: string;
}

/** Gives `use` a response that is a success, or tells why there is no range. What it leaves is dropped. */
export function request<Result>(
  session: Session,
  url: URL,
  { method, range }: Request,
  use: (response: Response) => Promise<Result>,
): Promise<Result> {
  return session.inTurn(async () => {
    session.signal.throwIfAborted();
    const ending = new AbortController();
    const end = () => ending.abort(session.signal.reason);
    session.signal.addEventListener('abort', end);
    const headers: Record<string, string> = range ? { range: `bytes=${range}` } : {};
    const send = async () =>
      session.fetch(url.href, {
        method: method ?? 'GET',
        headers,
        cache: 'no-store',
        signal: ending.signal,
      });
    let body: Response['body'] | undefined;
    try {
      // A server may close an idle connection just as it is used again.
      const response = await send().catch((cause) =>
        ending.signal.aborted ? Promise.reject(cause) : send(),
      );
      body = response.body;
      if (!response.ok && !(range && (response.status === 416 || isSentToFolder(response)))) {
        const { status, statusText } = response;
        const mayPass = status >= 500 || BUSY_STATUSES.includes(status);
        const message = `the server answered ${status} ${statusText}`.trim();
        throw mayPass ? new Error(message) : new Unavailable(message);
      }
      return await use(response);
    } catch (cause) {
      throw cause instanceof TypeError
        ? new FailedRequest(describeFailure(cause, url), { cause })
        : cause;
    } finally {
      session.signal.removeEventListener('abort', end);
      body?.cancel().catch(() => {});
    }
  });
}

/** Servers redirect the URL of a folder to one that ends in `/`. */
export function isSentToFolder({ redirected, url }: Response): boolean {
  return redirected && new URL(url).pathname.endsWith('/');
}

/** Node tells the reason in `cause`. Browsers keep it to their console. */
function describeFailure(error: TypeError, url: URL): string {
  const reason = error.cause
    ? messageOf(error.cause) || (error.cause as { code?: string }).code
    : undefined;
  if (reason) return `the request failed: ${reason}`;
  const message = error.message.replaceAll(url.href, shownUrl(url));
  return `the request failed: ${message}${likelyRefusal(url)}`;
}

function likelyRefusal({ origin, protocol, hostname, username, password }: URL): string {
  const own = globalThis.location?.origin;
  if (username || password) return '; `fetch` takes no URL with a name or a password in it';
  if (own === undefined || own === origin) return '';
  const isLoopback = /^(127\.[\d.]+|\[::1\]|(.*\.)?localhost)$/.test(hostname);
  return own.startsWith('https:') && protocol === 'http:' && !isLoopback
    ? '; a page that came over HTTPS may not read over HTTP'
    : '; the server may not allow this origin (CORS)';
}

/** The body, in pieces of `size` bytes. Only the last is shorter. */
export async function* piecesOf(
  { body }: Response,
  size: number,
): AsyncGenerator<Uint8Array, void> {
  const reader = body?.getReader();
  if (!reader) return;
  let chunks: Uint8Array[] = [];
  let room = size;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      let rest: Uint8Array = next.value;
      while (rest.length >= room) {
        yield joined([...chunks, rest.subarray(0, room)]);
        [rest, chunks, room] = [rest.subarray(room), [], size];
      }
      chunks.push(rest);
      room -= rest.length;
    }
    if (room < size) yield joined(chunks);
  } finally {
    reader.releaseLock();
  }
}

/** The body, unless it has more than `most` bytes. */
export async function bodyOf(response: Response, most: number): Promise<Uint8Array | undefined> {
  for await (const piece of piecesOf(response, most + 1))
    return piece.length > most ? undefined : piece;
  return new Uint8Array();
}
