// The entry point for browsers and bundlers. Its declarations serve Node too.

import type { FollowOptions, TraceEvent } from './api.js';
import { blobStore } from './blob-store.js';
import { openDevice } from './device.js';
import { deviceStream } from './device-stream.js';
import type { DeviceDecoder, DeviceOptions, DeviceStream } from './device-types.js';
import type { Host } from './host.js';
import { open } from './open.js';
import type { Address, OpenOptions, TraceSource } from './source-types.js';
import type { Trace } from './trace-types.js';
import { urlPlace } from './url-place.js';

export type * from './api.js';
export type * from './clock-types.js';
export type * from './column-types.js';
export type * from './convert-types.js';
export type * from './device-types.js';
export { FilterError } from './filter-error.js';
export { toJSON } from './json.js';
export type * from './layout-types.js';
export type * from './metadata-types.js';
export type * from './program-types.js';
export { RulesError } from './rules-error.js';
export type * from './source-types.js';
export type * from './statistics-types.js';
export { TraceError } from './trace-error.js';
export type * from './trace-types.js';

function pageUrl(address: string | URL): URL {
  try {
    return new URL(address, globalThis.document?.baseURI ?? globalThis.location?.href);
  } catch {
    throw new TypeError(`${address}: expected a URL; only Node can open a path`);
  }
}

const browser: Host = {
  wasmName: 'ctf.wasm',
  loadWasm: async () => fetch(new URL('./ctf.wasm', import.meta.url)),
  locate: (address) => urlPlace(pageUrl(address)),
  createStore: blobStore,
};

/**
 * Opens the traces in `source`, at any depth, and reads their metadata.
 *
 * @throws {TraceError} If there is none that can be read.
 */
export function openTrace(source: TraceSource, options: OpenOptions = {}): Promise<Trace> {
  return open(browser, source, options);
}

/**
 * In Node, gives the events of a folder as they are written, until the capture of `hw-bridge` into it
 * ends, or else for ever. The folder need not exist yet.
 */
export function followTrace(
  path: Address,
  options?: FollowOptions,
): AsyncIterableIterator<TraceEvent>;
export function followTrace(): never {
  throw new TypeError('only a path in Node can be followed');
}

/**
 * Makes a decoder for the raw bytes of a device, as `hw-bridge capture` takes them.
 *
 * @throws {TraceError} If the metadata cannot be used.
 */
export function createDecoder(options: DeviceOptions = {}): Promise<DeviceDecoder> {
  return openDevice(browser, options);
}

/** The same as a `TransformStream`, which calls `tick` by itself. */
export function createDecoderStream(options: DeviceOptions = {}): DeviceStream {
  return deviceStream(() => createDecoder(options));
}
