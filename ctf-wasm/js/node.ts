// The entry point for Node.

import { readFile } from 'node:fs/promises';
import type { OpenOptions, Trace, TraceSource } from './api.js';
import { listPath } from './file-system.js';
import { type Host, open } from './open.js';

export { TraceError } from './trace-error.js';

const node: Host = {
  loadWasm: async () => readFile(new URL('./ctf.wasm', import.meta.url)),
  listPath,
};

export function openTrace(source: TraceSource, options: OpenOptions = {}): Promise<Trace> {
  return open(node, source, options);
}
