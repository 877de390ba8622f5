// Traces of every dialect as people have them, for the package's and the page's tests.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './traces.mjs';

export const DIALECTS = ['ctf1/pointers', 'ctf2/sensors', 'prop/sensors', 'draft/bit-fields'].map(
  (name) => {
    const read = (file) => readFileSync(join(ROOT, 'fixtures', name, file));
    return { name, metadata: String(read('metadata')), stream: read('stream') };
  },
);

export const YAML = '# Board\n--- !<tag:barectf.org,2020/3/config>\ntrace:\n  type: {}\n';

const APPLE_DOUBLE = Buffer.from('\0\x05\x16\x07\0\x02\0\0Mac OS X        ');

/** What desktops leave in a folder. */
export const LITTER = {
  '.DS_Store': '\0\0\0\x01Bud1',
  '._metadata': APPLE_DOUBLE,
  '._stream': APPLE_DOUBLE,
  '__MACOSX/._metadata': APPLE_DOUBLE,
  'Thumbs.db': '\x01\x02\x03',
  'desktop.ini': '[.ShellClassInfo]\r\n',
};

/** What people put there. Each gets a warning. */
export const NOTES = {
  'notes.txt': 'Résumé of the third run\r\n',
  'config.yaml': YAML,
  'Cargo.toml': '[package]\nname = "firmware"\n',
  'launch.json': '{ "metadata": { "author": "me" } }\n',
};

export function utf16(text) {
  return Buffer.from(`\ufeff${text}`, 'utf16le');
}

/** The same text, as editors, shells and firmware save it. */
export function savedForms(text) {
  const windows = text.replaceAll('\n', '\r\n');
  return {
    CRLF: windows,
    BOM: `\ufeff${windows}`,
    'UTF-16': utf16(windows),
    'big-endian UTF-16': utf16(text).swap16(),
    'a blank first line': `\r\n${text}`,
    'trailing NULs': `${text}\0\0\0`,
  };
}

export function hexDump(bytes) {
  return bytes.toString('hex').replace(/../g, '$& ');
}

export function under(folder, files) {
  return Object.fromEntries(
    Object.entries(files).map(([path, contents]) => [`${folder}/${path}`, contents]),
  );
}
