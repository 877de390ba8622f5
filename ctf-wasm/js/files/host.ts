import type { Loader } from '../wasm/load.js';
import type { Found, SourceFile } from './files.js';
import type { Store } from './scratch.js';
import type { Session } from './session.js';

/** What differs between Node and browsers. */
export interface Host extends Loader {
  locate(address: string | URL): Place;
  createStore(): Promise<Store>;
  readonly fileSystem?: {
    readViewer(): Promise<string>;
    nameOf(path: string): string;
    stage(path: string, plan: StagingPlan): Promise<Staging>;
  };
}

/** Where a conversion writes. */
export interface Output {
  /** The bytes are at the end of the file, or replace some that are there. */
  write(path: string, offset: number, bytes: Uint8Array): Promise<void>;
  clear(): Promise<void>;
}

export interface StagingPlan {
  /** What is written: the path's own name, and any file beside it. */
  readonly names: readonly string[];
  readonly isFolder: boolean;
  readonly overwrite: boolean;
  /** The paths that are being read. */
  readonly sources: readonly string[];
  /** The folders that opening the same source again would search. */
  readonly folders: readonly string[];
}

export interface Staging extends Output {
  /** Gives the output its names. */
  finish(): Promise<void>;
  /** Removes whatever is left. */
  close(): Promise<void>;
}

/** A path or a URL. */
export interface Place {
  /** As messages should show it. */
  readonly path: string;
  /** Equal for two places that are the same file or folder. */
  readonly key: string;
  /** The folder that it is in. */
  parent(): Place;
  /** What has this name in the same folder. */
  sibling(name: string): Place;
  /** The file that is there, or nothing if it is a folder. */
  file(session: Session): Promise<SourceFile | undefined>;
  /** The visible files and arrival times in the folder, to `depth` levels. It may leave out those of no trace. */
  list(session: Session, depth: number): Promise<Found>;
}
