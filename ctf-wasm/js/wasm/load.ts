// The instance that all traces and decoders share, until it fails.

import type { OpenOptions } from '../api/sources.js';
import { type Bindings, Instance } from './instance.js';

/** Where a host finds the WebAssembly module. */
export interface Loader {
  readonly wasmName: string;
  loadWasm(): Promise<Uint8Array | ArrayBuffer | Response>;
}

let newest: Instance | undefined;
let loading: Promise<void> | undefined;

/** Starts the decoder, unless it is running. */
export async function load(loader: Loader, wasm?: OpenOptions['wasm']): Promise<void> {
  while (!newest || newest.hasFailed) {
    loading ??= start(loader, wasm).finally(() => {
      loading = undefined;
    });
    await loading;
  }
}

async function start(loader: Loader, wasm: OpenOptions['wasm']): Promise<void> {
  const fresh = new Instance();
  try {
    await fresh.bindings.default({ module_or_path: newest?.module ?? wasm ?? loader.loadWasm() });
  } catch (cause) {
    const advice = newest ? '' : ' (its bytes can be given as `wasm`)';
    throw new Error(`cannot load ${loader.wasmName}${advice}: ${cause}`, { cause });
  }
  newest = fresh;
}

/** The instance of the last `load`. */
export function instance(): Instance {
  if (!newest) throw new Error('the decoder is not loaded');
  return newest;
}

export function bindings(): Bindings {
  return instance().bindings;
}
