import type { Problem } from './api.js';
import type { Store } from './scratch.js';
import type { Session } from './session.js';
import type { SourceFile } from './source.js';

/** What differs between Node and browsers. */
export interface Host {
  loadWasm(): Promise<Uint8Array | Response>;
  locate(address: string | URL): Place;
  createStore(): Promise<Store>;
}

/** Some files, and what kept others from being listed. */
export interface Found {
  readonly files: readonly SourceFile[];
  readonly problems: readonly Problem[];
}

/** A path or a URL. */
export interface Place {
  /** As messages should show it. */
  readonly path: string;
  /** The same for two that are the same. */
  readonly key: string;
  /** The folder that it is in. */
  parent(): Place;
  /** The file that is there, or nothing if it is a folder. */
  file(session: Session): Promise<SourceFile | undefined>;
  /** The visible files in the folder, to `depth` levels. It may leave out those of no trace. */
  list(session: Session, depth: number): Promise<Found>;
}
