import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The path of the first of these that is installed. */
export function programNamed(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** The path of the browser. */
export const CHROMIUM =
  process.env.CHROMIUM || programNamed('chromium', 'chromium-browser', 'google-chrome');

if (!CHROMIUM) {
  throw new Error('install Chromium (Debian: apt-get install chromium), or set CHROMIUM to it');
}
