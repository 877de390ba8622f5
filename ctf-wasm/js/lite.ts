// `ctf-wasm/lite` for browsers and bundlers. Its declarations serve Node too.

import { openDevice } from './device.js';
import { deviceStream } from './device-stream.js';
import type { DeviceDecoder, DeviceOptions, DeviceStream } from './device-types.js';
import type { Loader } from './host.js';

export type { Fields, Json, Labelled, Losses, Problem, TraceEvent, Value } from './api.js';
export type * from './device-types.js';
export { toJSON } from './json.js';
export { TraceError } from './trace-error.js';

const loader: Loader = {
  wasmName: 'ctf-lite.wasm',
  loadWasm: async () => fetch(new URL('./ctf-lite.wasm', import.meta.url)),
};

/** As in `ctf-wasm`, but for packets that are neither compressed nor encrypted. */
export function createDecoder(options: DeviceOptions = {}): Promise<DeviceDecoder> {
  return openDevice(loader, options);
}

/** The same as a `TransformStream`, which calls `tick` by itself. */
export function createDecoderStream(options: DeviceOptions = {}): DeviceStream {
  return deviceStream(() => createDecoder(options));
}
