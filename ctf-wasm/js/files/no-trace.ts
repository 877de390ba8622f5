// Files among which none is named `metadata`. `no_trace.rs` in ctf-open decides what comes of them.

import { fileProblem, messageOf } from '../api/problem.js';
import { TraceError } from '../api/trace-error.js';
import { bindings } from '../wasm/load.js';
import { failedRead } from './failed-read.js';
import { pathsAndSizes, type SourceFile } from './files.js';

type Searched = 'folder' | 'archive' | 'file' | 'loose';

export function explainNoTrace(searched: Searched, files: readonly SourceFile[]): string {
  const paths = files.map(({ path }) => path);
  const [cause, hasAdvice]: [string, boolean] = bindings().explainNoTrace(searched, paths);
  const mayBePart = !hasAdvice && (searched === 'folder' || searched === 'loose');
  return mayBePart ? `${cause}; open the whole of a trace's folder` : cause;
}

/** The one file that starts as metadata does, whatever its name. */
export async function metadataByContent(
  files: readonly SourceFile[],
): Promise<SourceFile | undefined> {
  const starts = [];
  const lengths = bindings().sniffedLengths(...pathsAndSizes(files));
  if (!lengths) return undefined;
  for (const [index, file] of files.entries()) {
    try {
      starts.push(new Uint8Array(await file.read(0, lengths[index] ?? 0)));
    } catch (cause) {
      throw failedRead(file.path, cause);
    }
  }
  try {
    return files[bindings().metadataByContent(...pathsAndSizes(files), starts) ?? files.length];
  } catch (cause) {
    throw new TraceError(fileProblem('', messageOf(cause)));
  }
}
