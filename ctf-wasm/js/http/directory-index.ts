// The links in a server's listing of a folder.

import { BRIDGE_FOLDER } from '../files/names.js';

const ENTITIES: Readonly<Record<string, string>> = {
  amp: '&',
  lt: '<',
  gt: '>',
  quot: '"',
  apos: "'",
};

/** The visible files and folders, and the bridge's own, under `folder` that an HTML or JSON index names. */
export function linksIn(index: string, folder: URL): URL[] {
  const links = new Map<string, URL>();
  for (const reference of /^\s*\[/.test(index) ? jsonReferences(index) : htmlReferences(index)) {
    const link = URL.canParse(reference, folder.href) && new URL(reference, folder);
    if (!link || !isUnder(link, folder)) continue;
    link.hash = '';
    if (!links.has(link.pathname)) links.set(link.pathname, link);
  }
  return [...links.values()];
}

/** A server may decode `%2f` before it resolves `..`. */
function isUnder({ origin, pathname }: URL, folder: URL): boolean {
  const [path, top] = [unescaped(pathname), unescaped(folder.pathname)];
  const isInside = origin === folder.origin && path.startsWith(top) && path !== top;
  const rest = path.slice(top.length);
  return isInside && (rest === `${BRIDGE_FOLDER}/` || !/(^|[/\\])[./\\]/.test(rest));
}

/** Servers differ in what they escape. */
function unescaped(path: string): string {
  return path.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

function htmlReferences(html: string): string[] {
  const anchors = html.matchAll(/<a\s(?:[^<>]*?\s)?href=(?:"([^"<]*)"|'([^'<]*)'|([^\s<>"']+))/gi);
  return Array.from(anchors, ([, double, single, bare]) =>
    (double ?? single ?? bare ?? '').replace(
      /&(?:#(x?[\da-f]{1,4})|([a-z]{2,4}));/gi,
      (entity, code, name) =>
        code ? String.fromCharCode(Number(`0${code}`)) : (ENTITIES[name] ?? entity),
    ),
  );
}

/** Names, or records as nginx and Caddy write them. */
function jsonReferences(json: string): string[] {
  let entries: unknown[];
  try {
    entries = JSON.parse(json);
  } catch {
    return [];
  }
  return entries.flatMap((entry) => {
    const { name, type, is_dir } = typeof entry === 'string' ? { name: entry } : Object(entry);
    // A lone surrogate cannot be encoded.
    if (typeof name !== 'string' || /\p{Surrogate}/u.test(name)) return [];
    const isFolder = (type === 'directory' || is_dir === true) && !name.endsWith('/');
    return name.split('/').map(encodeURIComponent).join('/') + (isFolder ? '/' : '');
  });
}
