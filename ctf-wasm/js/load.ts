import instantiate from './generated/bindings.js';
import type { Loader } from './host.js';
import type { OpenOptions } from './source-types.js';

let loading: Promise<unknown> | undefined;

/** Starts the decoder, once for all callers. */
export function load(loader: Loader, wasm: OpenOptions['wasm']): Promise<unknown> {
  loading ??= instantiate({ module_or_path: wasm ?? loader.loadWasm() }).catch((cause) => {
    loading = undefined;
    throw new Error(
      `cannot load ${loader.wasmName} (its bytes can be given as \`wasm\`): ${cause}`,
      {
        cause,
      },
    );
  });
  return loading;
}
