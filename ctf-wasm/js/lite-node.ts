// `ctf-wasm/lite` for Node.

import { readFile } from 'node:fs/promises';
import type { DeviceDecoder, DeviceOptions, DeviceStream } from './api/device.js';
import { openDevice } from './device/device.js';
import { deviceStream } from './device/device-stream.js';
import type { Loader } from './wasm/load.js';

export { toJSON } from './api/json.js';
export { TraceError } from './api/trace-error.js';

const loader: Loader = {
  wasmName: 'ctf-lite.wasm',
  loadWasm: async () => readFile(new URL('./ctf-lite.wasm', import.meta.url)),
};

export function createDecoder(options: DeviceOptions = {}): Promise<DeviceDecoder> {
  return openDevice(loader, options);
}

export function createDecoderStream(options: DeviceOptions = {}): DeviceStream {
  return deviceStream(() => createDecoder(options));
}
