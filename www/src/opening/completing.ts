// Making a trace of what was dropped in several goes.

import { openTrace, queriesOf } from 'ctf-wasm/unstable';
import type { ProgramFile, Status } from '../protocol.js';
import { toSource } from '../source.js';
import { mayBeRaw, withFirmware } from './firmware.js';
import type { Input } from './input.js';

/** Whether what was opened lacks its metadata, or is nothing but metadata. */
export function isIncomplete({ failure, opened }: Status): boolean {
  return failure ? failure.texts.length === 0 && !failure.isFault : opened?.streamCount === 0;
}

/** `input` with the metadata of one of the programs, or with the files that were dropped before it. */
export async function completed(
  input: Input,
  programs: readonly ProgramFile[],
  earlier: Input | undefined,
): Promise<Input | undefined> {
  const { source } = input;
  if (!source || !('files' in source)) return undefined;
  const firmware = mayBeRaw(source) && (await withFirmware(source, programs));
  if (firmware) return { ...input, source: firmware };
  if (!earlier?.source || !('files' in earlier.source)) return undefined;
  const joined = { files: [...earlier.source.files, ...source.files] };
  const trace = await openTrace(toSource(joined).source);
  const { streamCount } = queriesOf(trace);
  trace.close();
  const name = `${earlier.name}, ${input.name}`;
  return streamCount > 0 ? { ...input, name, source: joined } : undefined;
}
