// What the viewer needs to capture from a board: its bytes as the files of trace directories.

import type { Problem } from '../api/events.js';
import { TraceError } from '../api/trace-error.js';
import { metadataInElf } from '../files/firmware.js';
import { bindings } from '../wasm/load.js';
import type { LinkListener } from './link-clock.js';

/** Whole packets or events for the end of a file, or all of its contents if it `replaces`. */
export type FileWrite = readonly [run: number, name: string, bytes: Uint8Array, replaces: boolean];

export interface RecorderCounts {
  readonly receivedBytes: number;
  readonly acceptedBytes: number;
  readonly rejectedBytes: number;
  /** Absent where packets have no counter to tell. */
  readonly lostPackets?: number;
  readonly lostEvents?: number;
  /** The cuts, and the overruns that a chip told of. */
  readonly linkErrors: number;
}

/** `src/full/recorder.rs` describes each method. */
export interface Recorder extends LinkListener {
  push(bytes: Uint8Array): void;
  unpack_ftdi(transfer: Uint8Array, packetSize: number): Uint8Array;
  lull(): void;
  cut(): void;
  leave_early(): void;
  end(): void;
  waiting_bytes(): number;
  take_writes(): FileWrite[];
  counts(): RecorderCounts;
  mishap(isEnd: boolean): string | undefined;
  advice(hasBaudRate: boolean): string;
  undecodable_advice(): string | undefined;
}

/**
 * With no `metadata`, the device must send it. It may be an ELF file that has it.
 * `loadDecoder` must have finished.
 *
 * @throws {TraceError} If the metadata has errors.
 */
export async function createRecorder(
  framing: string,
  metadata: File | undefined,
): Promise<Recorder> {
  const Bound = bindings().Recorder;
  const recorder = new Bound(framing);
  if (!metadata) return recorder;
  const bytes = await metadataInElf(metadata)
    .then((inner) => (inner ?? metadata).slice(0, Bound.metadata_read_bytes()).arrayBuffer())
    .catch((cause: unknown) => {
      if (cause instanceof TraceError) throw cause;
      throw new Error(`${metadata.name} cannot be read. Choose it again if it has changed.`, {
        cause,
      });
    });
  const errors: Problem[] = recorder.set_metadata(metadata.name, new Uint8Array(bytes));
  if (errors[0]) throw new TraceError(errors[0], errors);
  return recorder;
}

export type FtdiRequest = readonly [code: number, value: number, index: number, mayStall: boolean];
export type FtdiSetup = readonly [prepare: FtdiRequest[], begin: FtdiRequest, end: FtdiRequest];

/** With no `uart`, it is for a synchronous FIFO. A recorder must have been created. */
export function ftdiSetup(
  release: number,
  usbInterface: number,
  uart: { readonly baud: number; readonly hasFlowControl: boolean } | undefined,
): FtdiSetup {
  return bindings().ftdi_setup(release, usbInterface, uart?.baud, uart?.hasFlowControl ?? false);
}
