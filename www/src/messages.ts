// What the page and its worker say to each other.

import type { FileLike, Problem } from 'ctf-wasm';
import type { Row, Totals } from 'ctf-wasm/unstable';

/** A file on the server that the page came from. */
export interface ServedFile {
  readonly url: string;
  readonly size: number;
}

export type InputFile = readonly [path: string, file: FileLike | ServedFile];

/** Events by their numbers, from 0. `end` is not included. */
export interface RowRange {
  readonly first: number;
  readonly end: number;
}

export interface Rows {
  readonly first: number;
  readonly rows: readonly Row[];
}

export interface Overview {
  readonly dialects: readonly string[];
  readonly streamCount: number;
  readonly bytes: number;
  /** Those of the metadata. */
  readonly problems: readonly Problem[];
}

export type Request =
  | { readonly type: 'open'; readonly files: readonly InputFile[] }
  | { readonly type: 'rows'; readonly range: RowRange };

/** The parts of the page's state that have changed. */
export interface Update {
  readonly overview?: Overview;
  readonly totals?: Totals;
  readonly rows?: Rows;
  /** Why nothing can be shown. */
  readonly failure?: readonly Problem[];
}
