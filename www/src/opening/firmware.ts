// A raw capture or a dump of memory has its metadata in its firmware's ELF file.

import { isMetadata, metadataInElf, TraceError } from 'ctf-wasm/unstable';
import type { ProgramFile, Source } from '../protocol.js';

/** Whether it may be raw files that lack their metadata. */
export function mayBeRaw(source: Source | undefined): boolean {
  if (!source || !('files' in source) || source.metadata !== undefined) return false;
  return !source.files.some(([path]) => isMetadata({ path }));
}

/** `source` with the first of these programs that has metadata. */
export async function withFirmware(
  source: Source,
  programs: readonly ProgramFile[],
): Promise<Source | undefined> {
  for (const { path, file } of programs) {
    if (!(file instanceof File && 'files' in source)) continue;
    const metadata = await metadataInElf(file).catch((cause: unknown) => {
      if (!(cause instanceof TraceError)) throw cause;
    });
    if (metadata) return { files: [...source.files, [path, metadata]], metadata: path };
  }
  return undefined;
}
