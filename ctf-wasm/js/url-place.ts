// Traces at a URL.

import type { Problem } from './api.js';
import { linksIn } from './directory-index.js';
import { leftOut, Unavailable } from './failed-read.js';
import type { Found, SourceFile } from './files.js';
import type { Place } from './host.js';
import { bodyOf, limits, request } from './http.js';
import { ARRIVALS, BRIDGE_FOLDER, inTraces, isMetadata } from './names.js';
import { fileProblem, messageOf } from './problem.js';
import type { Session } from './session.js';
import { shownUrl } from './shown-url.js';
import { openUrl } from './url-file.js';

const ADVICE = 'pass a list with the URLs of the metadata and of each stream';

export function urlPlace(url: URL): Place {
  return {
    path: shownUrl(url),
    key: url.href,
    parent: () => urlPlace(new URL('.', url)),
    sibling: (name) => urlPlace(new URL(encodeURIComponent(name), url)),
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
  // Many servers list no hidden folder, but serve it all the same.
  const arrivals = used
    .filter(isMetadata)
    .filter(({ link }) => session.isAnchoring || captures?.has(new URL('.', link).href))
    .map(({ link }) => new URL(ARRIVALS, link))
    .map((link) => openUrl(session, link).catch((cause) => void leftOut(shownUrl(link), cause)));
  for (const file of await Promise.all(arrivals)) if (file) files.push(file);
  return { files, problems };
}

/** The files that the indexes of a folder and of those under it name, and the folders of captures. */
async function crawl(
  session: Session,
  root: URL,
  depth: number,
): Promise<{ links: URL[]; problems: Problem[]; captures?: Set<string> }> {
  const limit = limits();
  const [links, problems]: [URL[], Problem[]] = [[], []];
  const [seen, captures] = [new Set<string>(), new Set<string>()];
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
        if (shownUrl(link).endsWith(`/${BRIDGE_FOLDER}/`)) captures.add(new URL('..', link).href);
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
