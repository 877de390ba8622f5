// A file from a server that cannot give it by range.

import { fileProblem } from '../api/problem.js';
import { Unavailable } from '../files/failed-read.js';
import type { SourceFile } from '../files/files.js';
import { joined } from '../files/joined.js';
import type { Session } from '../files/session.js';
import { limits, piecesOf } from './request.js';
import { shownUrl } from './shown-url.js';

const PIECE_BYTES = 2 << 20;
/** Servers that do serve ranges often answer with the whole of a file that is shorter than the range. */
const UNREMARKABLE_BYTES = 8 << 10;
/** The share of the progress that downloads get, since unpacking may follow. */
const SHARE = 0.5;

/** Keeps the body in scratch room, and warns of it once for each server. */
export async function download(
  session: Session,
  url: URL,
  response: Response,
  reason: string,
): Promise<SourceFile> {
  const { scratch, downloads, warnings } = session;
  const { downloadBytes } = limits();
  const path = shownUrl(url);
  const announced = Number(response.headers.get('content-length')) || 0;
  const tooLarge = new Unavailable(
    `${reason}, and it is over the limit of ${downloadBytes / 2 ** 30} GiB for a download`,
  );
  if (announced > downloadBytes) throw tooLarge;
  downloads.total += announced;

  // Other downloads append in between.
  const starts: number[] = [];
  let size = 0;
  for await (const piece of piecesOf(response, PIECE_BYTES)) {
    if (size + piece.length > downloadBytes) throw tooLarge;
    starts.push(await scratch.append(piece));
    if (size < announced) downloads.done += Math.min(piece.length, announced - size);
    size += piece.length;
    // A small file must not look like all that there is to do.
    if (announced > PIECE_BYTES) session.progress = (SHARE * downloads.done) / downloads.total;
  }
  if (size > UNREMARKABLE_BYTES && url.host && !warnings.has(url.origin + reason)) {
    const problem = fileProblem(
      path,
      `${reason}, so it and any others like it were downloaded whole`,
    );
    warnings.set(url.origin + reason, { ...problem, severity: 'warning' });
  }

  async function read(offset: number, length: number): Promise<Uint8Array> {
    const parts = [];
    for (let next = offset; next < offset + length; ) {
      const within = next % PIECE_BYTES;
      const count = Math.min(PIECE_BYTES - within, offset + length - next);
      parts.push(
        await scratch.read((starts[Math.floor(next / PIECE_BYTES)] as number) + within, count),
      );
      next += count;
    }
    return joined(parts);
  }
  return { path, size, read };
}
