// The text of metadata that cannot be used, for showing its errors in place.

export type MetadataText = readonly [path: string, text: string];

/** Registered, because each entry point of the package is bundled by itself. */
const TEXTS = Symbol.for('ctf-wasm.metadata-texts');

export function withMetadataTexts(error: Error, texts: readonly MetadataText[]): Error {
  return Object.defineProperty(error, TEXTS, { value: texts });
}

/** `error` is what `openTrace` threw. */
export function metadataTextsOf(error: Error): readonly MetadataText[] {
  return (error as { [TEXTS]?: readonly MetadataText[] })[TEXTS] ?? [];
}
