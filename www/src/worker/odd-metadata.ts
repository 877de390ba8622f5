// Finds the metadata that came with a raw capture, under a name such as `board.tsdl`.

import { type BlobLike, TraceError } from 'ctf-wasm';
import { failedRead, fileProblem, isMetadata, savedText } from 'ctf-wasm/unstable';

/** Among more files than this, a capture and its metadata were not picked by hand. */
const MOST_SNIFFED = 64;
const SNIFFED_BYTES = 8192;
/** TSDL, CTF 2 and the proposal for it. */
const METADATA_START =
  /^\s*(\/\*\s*CTF|\p{Cc}\s*\{[^}]*"preamble"|\[\s*"CTF|typealias\s|trace\s*\{)/mu;
/** In either byte order. */
const METADATA_PACKET_MAGIC = ['87,29,209,117', '117,209,29,87'];
/** It names its own metadata. A tool's configuration may have that key too, but with other values. */
const JSON_CTF_START = /^\s*\{.*("metadata"\s*:\s*["[]|"packets"\s*:\s*\[)/s;

/** Its path, unless the files have metadata under its usual name. */
export async function oddlyNamedMetadata(
  files: ReadonlyMap<string, BlobLike>,
): Promise<string | undefined> {
  const paths = [...files.keys()];
  if (paths.length > MOST_SNIFFED || paths.some((path) => isMetadata({ path }))) return undefined;
  const found = [];
  for (const [path, file] of files) {
    const reading = file
      .slice(0, SNIFFED_BYTES)
      .arrayBuffer()
      .catch((cause) => {
        throw failedRead(path, cause);
      });
    const start = new Uint8Array(await reading);
    // A tar file shows the text of its first member, after a header that is mostly zeros.
    const [text = ''] = savedText(start).split('\0');
    if (JSON_CTF_START.test(text)) return undefined;
    if (METADATA_START.test(text) || METADATA_PACKET_MAGIC.includes(start.subarray(0, 4).join()))
      found.push(path);
  }
  if (found.length < 2) return found[0];
  const message = `${found.join(' and ')} all look like metadata; open one of them with its capture`;
  throw new TraceError(fileProblem('', message));
}
