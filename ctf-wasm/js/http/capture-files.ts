// Asking for a capture's hidden files by their names, where no listing tells of them.

import { leftOut } from '../files/failed-read.js';
import type { SourceFile } from '../files/files.js';
import type { Place } from '../files/host.js';
import { ARRIVALS, bridgeSuffixOf, REPORT, SEAMS, UNDECODABLE } from '../files/names.js';
import type { Session } from '../files/session.js';
import { FailedRequest } from './request.js';

/** As much as the first request for a file brings. */
const HEAD_BYTES = 8 << 10;

/**
 * The capture's hidden files for the `streams` in the folder of the file at `beside`. Each costs a request that a browser
 * logs if it fails, so they are only asked for where there is a sign of a capture.
 */
export async function findCaptureFiles(
  session: Session,
  beside: Place,
  streams: readonly { readonly path: string }[],
  isCapture = false,
): Promise<SourceFile[]> {
  const suffixes = streams.flatMap((stream) => bridgeSuffixOf(stream) ?? []);
  if (!isCapture && suffixes.length === 0 && !session.isAnchoring) return [];
  const find = (name: string) => findFile(session, beside, name);
  const ofPart = async (suffix: string) => {
    const seams = await find(SEAMS + suffix);
    if (!seams) return [];
    const mayNamePackets = seams.file.size > HEAD_BYTES || seams.head.includes('\tundecodable\t');
    return mayNamePackets ? [seams, await find(UNDECODABLE + suffix)] : [seams];
  };
  const parts = [...new Set(['', ...suffixes])].map(ofPart);
  const found = await Promise.all([...parts, find(ARRIVALS), find(REPORT)]);
  return found.flat().flatMap((its) => its?.file ?? []);
}

async function findFile(session: Session, beside: Place, name: string) {
  const place = beside.sibling(name);
  try {
    const file = await place.file(session);
    if (!file) return undefined;
    const head = new TextDecoder().decode(await file.read(0, Math.min(file.size, HEAD_BYTES)));
    // Some servers answer any path with their front page.
    return /^\s*<(!doctype|html)/i.test(head) ? undefined : { file, head };
  } catch (cause) {
    if (!(await isRefusedByCors(session, beside, cause))) leftOut(place.path, cause);
    return undefined;
  }
}

/** Many servers allow other origins only in answers that succeed. A 404 then looks like no network. */
async function isRefusedByCors(session: Session, known: Place, cause: unknown): Promise<boolean> {
  const own = globalThis.location?.origin;
  if (!(cause instanceof FailedRequest) || !own || known.key.startsWith(`${own}/`)) return false;
  return known.file(session).then(
    () => true,
    () => false,
  );
}
