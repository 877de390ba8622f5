/** The text of a file, which PowerShell and Notepad may have saved as UTF-16. */
export function savedText(bytes: Uint8Array): string {
  return new TextDecoder({ 255: 'utf-16le', 254: 'utf-16be' }[bytes[0] ?? 0]).decode(bytes);
}
