// What the paths of files tell about traces. `discover.rs` in ctf-open decides.

import { bindings } from '../wasm/load.js';

type Named = { readonly path: string };

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

/** A capture's hidden folder and its files, for asking a server that does not list them. */
export const BRIDGE_FOLDER = '.hw-bridge';
export const SEAMS = `${BRIDGE_FOLDER}/seams.tsv`;
export const UNDECODABLE = `${BRIDGE_FOLDER}/undecodable`;
export const ARRIVALS = `${BRIDGE_FOLDER}/arrivals.tsv`;
export const REPORT = `${BRIDGE_FOLDER}/report.json`;

type Role = 'metadata' | 'visible' | 'hidden' | 'capture-folder' | 'needed' | 'arrivals' | 'report';

function hasRole(...roles: Role[]): (file: Named) => boolean {
  return ({ path }) => roles.includes(bindings().roleOf(path));
}

export const isMetadata = hasRole('metadata');
export const isHidden = hasRole('hidden');
export const isArrivals = hasRole('arrivals');
export const isReport = hasRole('report');
/** Whether a capture's streams cannot be read rightly without this file. */
export const isNeededByStreams = hasRole('needed');
/** Whether a capture keeps this file beside its streams for their readers. */
export const isCaptureFile = hasRole('needed', 'arrivals', 'report');

/** If the bridge could have named this stream: what a flight recorder adds for its part, or ''. */
export function bridgeSuffixOf({ path }: Named): string | undefined {
  return /(?:^|\/)stream(?:_\d+)+((?:\.\d{6,})?)$/.exec(path)?.[1];
}

/** The folder of the trace that the file would belong to. */
export function homeOf({ path }: Named): string {
  return bindings().traceFolder(path);
}

/** Whether a file that came with its whole path counts. */
export function isShown(path: string): boolean {
  return !bindings().isHiddenPath(path);
}

/** The files that are in a folder with metadata, or that a capture keeps for such a folder. */
export function inTraces<File extends Named>(files: readonly File[]): File[] {
  const indexes = bindings().filesInTraces(files.map(({ path }) => path));
  return Array.from(indexes, (index) => files[index] as File);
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
