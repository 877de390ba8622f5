// The entry point for Node.

import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Comparison, DiffOptions } from './api/comparison.js';
import type { DeviceDecoder, DeviceOptions, DeviceStream } from './api/device.js';
import type { FollowOptions, TraceEvent } from './api/events.js';
import type { Address, OpenOptions, TraceSource } from './api/sources.js';
import type { Trace } from './api/trace.js';
import { openDevice } from './device/device.js';
import { deviceStream } from './device/device-stream.js';
import type { Host } from './files/host.js';
import { urlPlace } from './http/url-place.js';
import { pathPlace } from './node/file-system.js';
import { follow } from './node/follow.js';
import { stage } from './node/staged-output.js';
import { temporaryStore } from './node/temporary-store.js';
import { diff } from './trace/diff.js';
import { open } from './trace/open.js';

export { FilterError } from './api/filter-error.js';
export { toJSON } from './api/json.js';
export { RulesError } from './api/rules-error.js';
export { TraceError } from './api/trace-error.js';

const node: Host = {
  wasmName: 'ctf.wasm',
  loadWasm: async () => readFile(new URL('./ctf.wasm', import.meta.url)),
  locate(address) {
    if (typeof address === 'string' && !/^(https?|file):\/\//i.test(address))
      return pathPlace(address);
    const url = new URL(address);
    return url.protocol === 'file:' ? pathPlace(fileURLToPath(url)) : urlPlace(url);
  },
  createStore: temporaryStore,
  fileSystem: {
    readViewer: () => readFile(new URL('../viewer.html', import.meta.url), 'utf8'),
    nameOf: basename,
    stage,
  },
};

export function openTrace(source: TraceSource, options: OpenOptions = {}): Promise<Trace> {
  return open(node, source, options);
}

export function diffTraces(
  before: Trace<unknown> | string | Uint8Array,
  after: Trace<unknown> | string | Uint8Array,
  options: DiffOptions = {},
): Promise<Comparison> {
  return diff(node, [before, after], options);
}

export function followTrace(
  path: Address,
  options: FollowOptions = {},
): AsyncIterableIterator<TraceEvent> {
  return follow(node, path, options);
}

export function createDecoder(options: DeviceOptions = {}): Promise<DeviceDecoder> {
  return openDevice(node, options);
}

export function createDecoderStream(options: DeviceOptions = {}): DeviceStream {
  return deviceStream(() => createDecoder(options));
}
