/** An option that was ignored would give wrong results in silence. */
export function rejectUnknownOptions(options: object, known: readonly string[]): void {
  for (const [name, value] of Object.entries(options)) {
    if (value !== undefined && !known.includes(name)) {
      throw new TypeError(`unknown option \`${name}\`; expected ${known.join(', ')}`);
    }
  }
}

/** A string stands for its UTF-8 bytes. */
export function bytesOf(option: string | Uint8Array | undefined): Uint8Array | undefined {
  return typeof option === 'string' ? new TextEncoder().encode(option) : option;
}
