// Traces at a URL.

import type { Problem } from '../api/events.js';
import { fileProblem, messageOf } from '../api/problem.js';
import { leftOut, Unavailable } from '../files/failed-read.js';
import type { Found, SourceFile } from '../files/files.js';
import type { Place } from '../files/host.js';
import {
  BRIDGE_FOLDER,
  folderOf,
  groupBy,
  inTraces,
  isCaptureFile,
  isMetadata,
} from '../files/names.js';
import type { Session } from '../files/session.js';
import { findCaptureFiles } from './capture-files.js';
import { linksIn } from './directory-index.js';
import { bodyOf, limits, request } from './request.js';
import { shownUrl } from './shown-url.js';
import { openUrl } from './url-file.js';

const ADVICE = 'pass a list with the URLs of the metadata and of each stream';

export function urlPlace(url: URL): Place {
  return {
    path: shownUrl(url),
    key: url.href,
    parent: () => urlPlace(new URL('.', url)),
    sibling: (name) => urlPlace(new URL(name.split('/').map(encodeURIComponent).join('/'), url)),
    file: async (session) => (isFolder(url) ? undefined : openUrl(session, url)),
    list: (session, depth) => listFolder(session, url, depth),
  };
}

function isFolder(url: URL): boolean {
  return url.host !== '' && url.pathname.endsWith('/');
}

async function listFolder(session: Session, url: URL, depth: number): Promise<Found> {
  const { links, problems, captures } = await crawl(session, url, depth);
  // Each file costs a request, or a download, so only those that may be read are opened.
  const all = links.map((link) => ({ link, path: shownUrl(link) }));
  const used = inTraces(all);
  const files: SourceFile[] = [];
  await Promise.all(
    (used.length > 0 ? used : all).map(async ({ link, path }) => {
      const file = await openUrl(session, link).catch(
        (cause) => void problems.push(leftOut(path, cause)),
      );
      if (file) files.push(file);
    }),
  );
  // After the streams, so that the seams of all their bytes are there.
  const folders = groupBy(used.length > 0 ? used : all, ({ path }) => folderOf(path));
  const hidden = Array.from(folders.values(), async (inside) => {
    const known = inside.find(isMetadata) ?? inside[0];
    if (!known) return [];
    const folder = captures?.get(new URL('.', known.link).href);
    const listed = folder && (await listCaptureFiles(session, folder));
    // Many servers list no hidden folder, but serve it all the same.
    if (!listed) return findCaptureFiles(session, urlPlace(known.link), inside, !!folder);
    const opened = listed.map((link) =>
      openUrl(session, link).catch((cause) => void leftOut(shownUrl(link), cause)),
    );
    return (await Promise.all(opened)).flatMap((file) => file ?? []);
  });
  return { files: files.concat(...(await Promise.all(hidden))), problems };
}

/** The capture's files in the index of the bridge's folder, if it has one. */
async function listCaptureFiles(session: Session, folder: URL): Promise<URL[] | undefined> {
  const links = await readIndex(session, folder, false, () => false).catch(() => []);
  const wanted = links.filter((link) => isCaptureFile({ path: shownUrl(link) }));
  return wanted.length > 0 ? wanted : undefined;
}

/** Follows the indexes of a folder and its subfolders. `captures` has the bridge's folders, by parent. */
async function crawl(
  session: Session,
  root: URL,
  depth: number,
): Promise<{ links: URL[]; problems: Problem[]; captures?: Map<string, URL> }> {
  const limit = limits();
  const [links, problems]: [URL[], Problem[]] = [[], []];
  const [seen, captures] = [new Set<string>(), new Map<string, URL>()];
  const overLimit = (what: string) => ({
    links: [],
    problems: [
      fileProblem(
        shownUrl(root),
        `it has more than ${what}, which is the limit; name a trace's own folder`,
      ),
    ],
  });
  let folders = [root];
  for (let level = 0; level < depth && folders.length > 0; level++) {
    if (level > limit.depth) return overLimit(`${limit.depth} levels of folders`);
    const deeper: URL[] = [];
    const add = async (folder: URL) => {
      const isFull = () => seen.size > limit.entries;
      for (const link of await readIndex(session, folder, folder === root, isFull)) {
        if (isFull() || seen.has(link.pathname)) continue;
        seen.add(link.pathname);
        if (shownUrl(link).endsWith(`/${BRIDGE_FOLDER}/`))
          captures.set(new URL('..', link).href, link);
        else (isFolder(link) ? deeper : links).push(link);
      }
    };
    const explain = (folder: URL) => (cause: unknown) => {
      const message = `the folder cannot be listed: ${messageOf(cause)}; ${ADVICE}`;
      const path = shownUrl(folder);
      problems.push(leftOut(path, cause, fileProblem(path, message)));
    };
    await Promise.all(folders.map((folder) => add(folder).catch(explain(folder))));
    if (seen.size > limit.entries) return overLimit(`${limit.entries} files and folders`);
    folders = deeper;
  }
  return { links, problems, captures };
}

function readIndex(
  session: Session,
  folder: URL,
  isRoot: boolean,
  isFull: () => boolean,
): Promise<URL[]> {
  return request(session, folder, {}, async (response) => {
    if (isFull()) return [];
    const { indexBytes } = limits();
    const index = await bodyOf(response, indexBytes);
    if (!index) throw new Unavailable(`its index is over the limit of ${indexBytes >> 20} MiB`);
    // The caller's own URL may lead elsewhere, but a link may not lead out of the folder.
    const base = isRoot && response.redirected ? new URL(response.url) : folder;
    const links = isFolder(base) ? linksIn(new TextDecoder().decode(index), base) : [];
    if (isRoot && links.length === 0)
      throw new Unavailable('the server gave no index that names any files');
    return links;
  });
}
