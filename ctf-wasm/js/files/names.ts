// What the paths of files tell about traces, by the rules of `discover.rs`.

type Named = { readonly path: string };

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function isMetadata({ path }: Named): boolean {
  return /(^|\/)metadata(\.txt)?$/i.test(path);
}

/** The one hidden folder that has something for a reader, as `captured/mod.rs` tells. */
export const BRIDGE_FOLDER = '.hw-bridge';
export const SEAMS = `${BRIDGE_FOLDER}/seams.tsv`;
export const UNDECODABLE = `${BRIDGE_FOLDER}/undecodable`;
export const ARRIVALS = `${BRIDGE_FOLDER}/arrivals.tsv`;
export const REPORT = `${BRIDGE_FOLDER}/report.json`;

const NEEDED = /(^|\/)\.hw-bridge\/(seams\.tsv|undecodable)[^/]*$/;

export function isArrivals({ path }: Named): boolean {
  return `/${path}`.endsWith(`/${ARRIVALS}`);
}

export function isReport({ path }: Named): boolean {
  return `/${path}`.endsWith(`/${REPORT}`);
}

/** Whether a capture's streams cannot be read rightly without this file. */
export function isNeededByStreams({ path }: Named): boolean {
  return NEEDED.test(path);
}

/** Whether it is one that a capture keeps beside its streams for their readers. */
export function isCaptureFile(file: Named): boolean {
  return isNeededByStreams(file) || isArrivals(file) || isReport(file);
}

/** If the bridge could have named this stream: what a flight recorder adds for its part, or ''. */
export function bridgeSuffixOf({ path }: Named): string | undefined {
  return /(?:^|\/)stream(?:_\d+)+((?:\.\d{6,})?)$/.exec(path)?.[1];
}

/** The folder of the trace that the file would belong to. */
export function homeOf(file: Named): string {
  return folderOf(isCaptureFile(file) ? folderOf(file.path) : file.path);
}

/** Whether a walk of folders should take the entry at this path. */
export function isListed(path: string): boolean {
  const [folder, name = ''] = ['', ...path.split('/')].slice(-2);
  return folder === BRIDGE_FOLDER
    ? isCaptureFile({ path })
    : name === BRIDGE_FOLDER || !name.startsWith('.');
}

/**
 * The same for a file that came with its whole path. The top of that was the user's choice, so it
 * counts even if it is hidden, unless it is what macOS adds to a selection.
 */
export function isShown(path: string): boolean {
  const shown = isCaptureFile({ path }) ? homeOf({ path }) : path;
  return !/\/\.[^./]|^\._|^\.DS_Store$/.test(shown);
}

/** Those of `files` that are in a folder with metadata, or that a capture keeps for such a folder. */
export function inTraces<File extends Named>(files: readonly File[]): File[] {
  const folders = new Set(files.filter(isMetadata).map(({ path }) => folderOf(path)));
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
