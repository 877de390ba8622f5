import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const folders = (process.env.PATH ?? '').split(delimiter);
const candidates = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) =>
  folders.map((folder) => join(folder, name)),
);

/** The path of the browser. */
export const CHROMIUM = process.env.CHROMIUM || candidates.find((path) => existsSync(path));

if (!CHROMIUM) {
  throw new Error('install Chromium (Debian: apt-get install chromium), or set CHROMIUM to it');
}
