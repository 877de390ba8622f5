import type { OpenOptions, Trace, TraceSource } from './api.js';
import { Decoder } from './decoder.js';
import instantiate from './generated/bindings.js';
import { rejectUnknownOptions } from './options.js';
import { type Listing, listSource } from './source.js';
import { OpenedTrace } from './trace.js';

/** What differs between Node and browsers. */
export interface Host {
  loadWasm(): Promise<Uint8Array | Response>;
  listPath(path: string): Promise<Listing>;
}

let loading: Promise<unknown> | undefined;

export async function open(host: Host, source: TraceSource, options: OpenOptions): Promise<Trace> {
  rejectUnknownOptions(options, ['dialect', 'key', 'wasm']);
  const listing = await (typeof source === 'string' ? host.listPath(source) : listSource(source));
  loading ??= instantiate({ module_or_path: options.wasm ?? host.loadWasm() }).catch((cause) => {
    loading = undefined;
    throw new Error(`cannot load ctf.wasm (its bytes can be given as \`wasm\`): ${cause}`, {
      cause,
    });
  });
  await loading;
  return new OpenedTrace(await Decoder.open(listing, options));
}
