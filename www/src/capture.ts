// A capture that is under way, as the viewer sees it: by `hw-bridge --serve`, or in this browser.

import { isCaptureFile } from 'ctf-wasm/unstable';
import type { ComponentType } from 'preact';

export interface CapturedFile {
  /** Its path in the run's folder, such as `stream_0` or `.hw-bridge/seams.tsv`. */
  readonly name: string;
  /** It ends with a whole packet or event, and never shrinks. */
  readonly size: number;
}

/** One trace. Each restart of the target begins another. */
export interface CaptureRun {
  /** The name of its folder. */
  readonly name: string;
  /** With `metadata`, once that is known. */
  readonly files: readonly CapturedFile[];
}

/** Whether the files of a run at these paths make a trace yet. */
export function hasStreams(paths: readonly string[]): boolean {
  return paths.filter((path) => !isCaptureFile({ path })).length > 1;
}

export interface CaptureState {
  readonly link: string;
  /** Why it ended, as `report.json` says it: `interrupted`, `disconnected`, `failed` and so on. */
  readonly ending: string | null;
  /** Set while the bridge does not answer, or answers but has stopped reading its link. */
  readonly contact?: 'lost' | 'stalled' | undefined;
  readonly bytesPerSecond: number;
  /** Over all runs. They are `null` where packets have no counter to tell. */
  readonly lostPackets: number | null;
  readonly lostEvents: number | null;
  readonly rejectedBytes: number;
  /** Why nothing valid comes, why some packets do not decode, or why the capture failed. */
  readonly advice: string | null;
  /** The oldest first. */
  readonly runs: readonly CaptureRun[];
}

/** How the viewer's worker reads a capture. */
export interface CaptureSource {
  /** The latest state, as soon as it differs from the last that it gave. */
  next(): Promise<CaptureState>;
  /** `run` is an index in the state's runs. The range lies within a size that a state has given. */
  read(run: number, name: string, offset: number, length: number): Promise<Uint8Array>;
}

export type CaptureAddress = { readonly url: string } | { readonly port: MessagePort };

/** The page's handle on a capture. */
export interface LiveCapture {
  /** An address for one more worker, which may be terminated at any moment. */
  address(): CaptureAddress;
  /** Ends the capture. It can still be read. */
  stop(): void;
  /** The page has opened something else. */
  close(): void;
  /** Whether `close` would end a capture that is under way. */
  endsOnClose?(): boolean;
  /** More controls for the capture's bar. */
  readonly Tools?: ComponentType<{ state: CaptureState }>;
}
