import instantiate from './generated/bindings.js';
import type { Host } from './host.js';
import type { OpenOptions } from './source-types.js';

let loading: Promise<unknown> | undefined;

/** Starts the decoder, once for all callers. */
export function load(host: Host, wasm: OpenOptions['wasm']): Promise<unknown> {
  loading ??= instantiate({ module_or_path: wasm ?? host.loadWasm() }).catch((cause) => {
    loading = undefined;
    throw new Error(`cannot load ctf.wasm (its bytes can be given as \`wasm\`): ${cause}`, {
      cause,
    });
  });
  return loading;
}
