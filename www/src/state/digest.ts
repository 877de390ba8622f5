/** A short text that differs for different bytes, unless someone has chosen them not to. FNV-1a. */
export function digestOf(parts: readonly (string | Uint8Array)[]): string {
  let hash = 2166136261;
  for (const part of parts) {
    const bytes = typeof part === 'string' ? new TextEncoder().encode(part) : part;
    for (const byte of bytes) hash = Math.imul(hash ^ byte, 16777619);
  }
  return (hash >>> 0).toString(36);
}
