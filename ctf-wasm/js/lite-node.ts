// `ctf-wasm/lite` for Node.

import { readFile } from 'node:fs/promises';
import { openDevice } from './device.js';
import { deviceStream } from './device-stream.js';
import type { DeviceDecoder, DeviceOptions, DeviceStream } from './device-types.js';
import type { Loader } from './host.js';

export { toJSON } from './json.js';
export { TraceError } from './trace-error.js';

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
