// Decoding the raw bytes of a device as they come.

import type { Closable, ProblemOptions, TraceEvent } from './events.js';
import type { OpenOptions } from './sources.js';

export interface DeviceOptions
  extends ProblemOptions,
    Pick<OpenOptions, 'dialect' | 'key' | 'wasm'> {
  /** Its text or its bytes. It can be left out if the device sends metadata packets. */
  readonly metadata?: string | Uint8Array | undefined;
  /** What wraps the bytes, the outermost first: `cobs`, `slip`, `itm[:PORT]` or `tpiu[:ID]`. */
  readonly framing?: string | readonly string[] | undefined;
  /** What events call their `trace`, and problems their `file`. The default is `device`. */
  readonly name?: string | undefined;
}

/** Each method gives the events that have become certain, in the order that they were sent. */
export type DeviceDecoder = Closable & {
  push(bytes: ArrayBuffer | ArrayBufferView): TraceEvent[];
  /**
   * On a live link, call it about ten times a second, from before the first bytes. A packet then need
   * not wait for the next one, and arrival times show restarts and the wraps that silences hide.
   */
  tick(): TraceEvent[];
  /** Says that no more bytes will come, and closes it. */
  end(): TraceEvent[];
};

declare global {
  /** It merges with that of the DOM or of Node, and stands in where there is neither. */
  interface TransformStream<I, O> {}
}

/** A `TransformStream` from bytes to events. */
export type DeviceStream = TransformStream<ArrayBuffer | ArrayBufferView, TraceEvent>;
