// The types of `Trace.convert` and `Trace.save`.

import type { ProblemOptions, Selection, WorkOptions } from './events.js';
import type { FORMATS } from './formats.js';
import type { BlobLike, Global } from './sources.js';

/** Only the `ctf` program writes Parquet. */
export type Format = keyof typeof FORMATS;

interface WriteOptions extends Selection, WorkOptions, ProblemOptions {
  readonly to: Format;
  /** For `ctf1` and `ctf2`: puts the metadata in packets. */
  readonly packetizedMetadata?: boolean | undefined;
  /** For `json`: puts the metadata in a file beside it. */
  readonly externalMetadata?: boolean | undefined;
  /** For `html` and `perfetto`, and for the names that a cut keeps: the text of a file of rules. */
  readonly rules?: string | undefined;
  /** For `html`: the text of `viewer.html`. Node has its own; a browser otherwise gets plain pages. */
  readonly viewer?: string | undefined;
}

export interface ConvertOptions extends WriteOptions {
  /** Of the file or the folder. The default is `trace`, with the format's usual ending. */
  readonly name?: string | undefined;
}

export interface SaveOptions extends WriteOptions {
  /** Replaces a file, or a folder of the kind that is written. */
  readonly overwrite?: boolean | undefined;
}

export interface Saved {
  /** How the output differs from the source. */
  readonly changes: readonly string[];
}

export interface Converted extends Saved {
  /** By their paths. `openTrace` takes this object. */
  readonly files: Readonly<Record<string, Global<'Blob', BlobLike>>>;
}
