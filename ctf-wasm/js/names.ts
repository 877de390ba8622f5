// What the paths of files tell about traces, by the rules of `discover.rs`.

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function isMetadata({ path }: { readonly path: string }): boolean {
  return /(^|\/)metadata(\.txt)?$/i.test(path);
}

/** The one hidden folder that has something for a reader: a capture's arrival times. */
export const BRIDGE_FOLDER = '.hw-bridge';
export const ARRIVALS = `${BRIDGE_FOLDER}/arrivals.tsv`;

export function isArrivals({ path }: { readonly path: string }): boolean {
  return `/${path}`.endsWith(`/${ARRIVALS}`);
}

/** Whether a walk of folders should take the entry at this path. */
export function isListed(path: string): boolean {
  const [folder, name = ''] = ['', ...path.split('/')].slice(-2);
  return folder === BRIDGE_FOLDER
    ? isArrivals({ path })
    : name === BRIDGE_FOLDER || !name.startsWith('.');
}

/**
 * The same for a file that came with its whole path. The top of that was the user's choice, so it
 * counts even if it is hidden, unless it is what macOS adds to a selection.
 */
export function isShown(path: string): boolean {
  const shown = isArrivals({ path }) ? path.slice(0, -ARRIVALS.length) : path;
  return !/\/\.[^./]|^\._|^\.DS_Store$/.test(shown);
}

/** Those of `files` that are in a folder with metadata, and their arrival times. */
export function inTraces<File extends { readonly path: string }>(files: readonly File[]): File[] {
  const folders = new Set(files.filter(isMetadata).map(({ path }) => folderOf(path)));
  const homeOf = ({ path }: File) => folderOf(isArrivals({ path }) ? folderOf(path) : path);
  return files.filter((file) => folders.has(homeOf(file)));
}

/** The items by their keys, in order. */
export function groupBy<Item>(
  items: Iterable<Item>,
  keyOf: (item: Item) => string,
): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
