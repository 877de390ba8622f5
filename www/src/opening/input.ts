import type { Problem } from 'ctf-wasm';
import type { InputFile } from '../messages.js';

/** What the user chose to open. */
export interface Input {
  readonly name: string;
  readonly files: readonly InputFile[];
  /** What could not be listed. */
  readonly problems: readonly Problem[];
}

export function pickedInput(picked: readonly File[]): Input {
  const files = picked.map((file): InputFile => [file.webkitRelativePath || file.name, file]);
  return { name: files[0]?.[0].split('/')[0] ?? '', files, problems: [] };
}
