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

export function rulesOf(option: unknown = ''): string {
  if (typeof option !== 'string') throw new TypeError('`rules` is the text of a file of rules');
  return option;
}

/** The option with this name, which is a list of strings if it is given. */
export function textsOf(name: string, option: unknown = []): readonly string[] {
  if (Array.isArray(option) && option.every((item) => typeof item === 'string')) return option;
  throw new TypeError(`\`${name}\` is an array of strings`);
}
