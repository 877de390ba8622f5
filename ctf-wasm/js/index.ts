// The entry point for browsers and bundlers. Its declarations serve Node too.

import type { OpenOptions, Trace, TraceSource } from './api.js';
import { type Host, open } from './open.js';

export type * from './api.js';
export { TraceError } from './trace-error.js';

const browser: Host = {
  loadWasm: async () => fetch(new URL('./ctf.wasm', import.meta.url)),
  listPath: () =>
    Promise.reject(new TypeError('only Node can open a path; pass Files or a directory handle')),
};

/**
 * Opens the traces in `source`, at any depth, and reads their metadata.
 *
 * @throws {TraceError} If there is none that can be read.
 */
export function openTrace(source: TraceSource, options: OpenOptions = {}): Promise<Trace> {
  return open(browser, source, options);
}
