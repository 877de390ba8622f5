// The entry point for Node.

import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { FollowOptions, TraceEvent } from './api.js';
import { openDevice } from './device.js';
import { deviceStream } from './device-stream.js';
import type { DeviceDecoder, DeviceOptions, DeviceStream } from './device-types.js';
import { pathPlace } from './file-system.js';
import { follow } from './follow.js';
import type { Host } from './host.js';
import { open } from './open.js';
import type { Address, OpenOptions, TraceSource } from './source-types.js';
import { stage } from './staged-output.js';
import { temporaryStore } from './temporary-store.js';
import type { Trace } from './trace-types.js';
import { urlPlace } from './url-place.js';

export { FilterError } from './filter-error.js';
export { toJSON } from './json.js';
export { RulesError } from './rules-error.js';
export { TraceError } from './trace-error.js';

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
