// What the paths of files tell about traces, by the rules of `discover.rs`.

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function isMetadata({ path }: { readonly path: string }): boolean {
  return /(^|\/)metadata(\.txt)?$/.test(path);
}

/** Those of `files` that are in a folder with metadata. */
export function inTraces<File extends { readonly path: string }>(files: readonly File[]): File[] {
  const folders = new Set(files.filter(isMetadata).map(({ path }) => folderOf(path)));
  return files.filter(({ path }) => folders.has(folderOf(path)));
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
