// The entry point for browsers and bundlers. Its declarations serve Node too.

import type { Comparison, DiffOptions } from './api/comparison.js';
import type { DeviceDecoder, DeviceOptions, DeviceStream } from './api/device.js';
import type { FollowOptions, TraceEvent } from './api/events.js';
import type { Address, OpenOptions, TraceSource } from './api/sources.js';
import type { Trace } from './api/trace.js';
import { openDevice } from './device/device.js';
import { deviceStream } from './device/device-stream.js';
import { blobStore } from './files/blob-store.js';
import type { Host } from './files/host.js';
import { urlPlace } from './http/url-place.js';
import { diff } from './trace/diff.js';
import { open } from './trace/open.js';

export type * from './api/causes.js';
export type * from './api/clocks.js';
export type * from './api/columns.js';
export type * from './api/comparison.js';
export type * from './api/convert.js';
export type * from './api/device.js';
export type * from './api/events.js';
export { FilterError } from './api/filter-error.js';
export { toJSON } from './api/json.js';
export type * from './api/layout.js';
export type * from './api/metadata.js';
export type * from './api/programs.js';
export { RulesError } from './api/rules-error.js';
export type * from './api/sources.js';
export type * from './api/statistics.js';
export type * from './api/trace.js';
export { TraceError } from './api/trace-error.js';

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
export function openTrace<Event = TraceEvent>(
  source: TraceSource,
  options?: OpenOptions,
): Promise<Trace<Event>>;
// `ReturnType` goes by the last form, and would not apply the default of the first.
export function openTrace(source: TraceSource, options?: OpenOptions): Promise<Trace>;
export function openTrace(source: TraceSource, options: OpenOptions = {}): Promise<Trace> {
  return open(browser, source, options);
}

/**
 * Sets two runs side by side, as `ctf diff` does. Each is an open trace, or the text or the bytes of
 * what `ctf stats --json` or `baseline()` gave.
 *
 * @throws {TraceError} If saved statistics cannot be read.
 */
export function diffTraces(
  before: Trace<unknown> | string | Uint8Array,
  after: Trace<unknown> | string | Uint8Array,
  options: DiffOptions = {},
): Promise<Comparison> {
  return diff(browser, [before, after], options);
}

/**
 * In Node, gives the events of a folder as they are written, until the capture of `hw-bridge` into it
 * ends, or else for ever. The folder need not exist yet.
 */
export function followTrace<Event = TraceEvent>(
  path: Address,
  options?: FollowOptions,
): AsyncIterableIterator<Event>;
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
