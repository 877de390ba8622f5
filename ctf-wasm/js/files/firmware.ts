// The metadata in the ELF file of a firmware that has the recorder.

import { fileProblem } from '../api/problem.js';
import { TraceError } from '../api/trace-error.js';
import { bindings } from '../wasm/load.js';

/**
 * There is none unless it is an ELF file. `loadDecoder` must have finished.
 *
 * @throws {TraceError} If it is one, and has no metadata that can be used.
 */
export async function metadataInElf(file: File): Promise<File | undefined> {
  const reader = new (bindings().FirmwareReader)(file.size);
  try {
    for (let request = reader.step(); request; request = reader.step()) {
      const part = file.slice(request.offset, request.offset + request.length);
      reader.fill(new Uint8Array(await part.arrayBuffer()));
    }
    const text = reader.metadata();
    return text === undefined ? undefined : new File([text], file.name);
  } catch (cause) {
    throw typeof cause === 'string' ? new TraceError(fileProblem(file.name, cause)) : cause;
  } finally {
    reader.free();
  }
}
