// `ctf-wasm/lite` for browsers and bundlers. Its declarations serve Node too.

import type { DeviceDecoder, DeviceOptions, DeviceStream } from './api/device.js';
import { openDevice } from './device/device.js';
import { deviceStream } from './device/device-stream.js';
import type { Loader } from './wasm/load.js';

export type * from './api/device.js';
export type { Fields, Json, Labelled, Losses, Problem, TraceEvent, Value } from './api/events.js';
export { toJSON } from './api/json.js';
export { TraceError } from './api/trace-error.js';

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
