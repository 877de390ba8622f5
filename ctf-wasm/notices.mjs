// Prints the licences of the code of others that is in the viewer and the npm package, and in the
// crates that the arguments name.

import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const BUNDLED = ['preact', 'client-zip'];
const IS_LICENCE = /^(licen[cs]e|copying|copyright|notice|unlicense)/i;
const LIBUSB = `libusb is linked statically into hw-bridge. You may relink the program with a changed libusb:
build it from the source of ctf-wasm, with the folder libusb of the crate libusb1-sys replaced. That
crate holds the source of this copy.`;

const cargo = (...words) =>
  execFileSync('cargo', [...words, '--locked'], { encoding: 'utf8', maxBuffer: 1 << 28 });

/** The name and version of each crate that ends up in this one. */
function linkedInto(...selection) {
  const tree = cargo('tree', '--edges', 'normal,no-proc-macro', '--prefix', 'none', ...selection);
  return tree.split('\n').map((line) => line.split(' ').slice(0, 2).join(' '));
}

function licenceTexts(folder) {
  const entries = readdirSync(folder, { withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile() && IS_LICENCE.test(entry.name));
  return files.map(({ name }) => readFileSync(join(folder, name), 'utf8').trim());
}

function* crates() {
  const linked = new Set([
    ...linkedInto('--package', 'ctf-wasm', '--target', 'wasm32-unknown-unknown'),
    ...process.argv.slice(2).flatMap((name) => linkedInto('--package', name)),
  ]);
  for (const crate of JSON.parse(cargo('metadata', '--format-version', '1')).packages) {
    const [title, folder] = [`${crate.name} v${crate.version}`, dirname(crate.manifest_path)];
    if (crate.source === null || !linked.has(title)) continue;
    yield { title, licence: crate.license, source: crate.repository, texts: licenceTexts(folder) };
    if (crate.name === 'libusb1-sys') {
      const texts = [LIBUSB, ...licenceTexts(join(folder, 'libusb'))];
      yield { title: 'libusb', licence: 'LGPL-2.1-or-later', source: `in ${title}`, texts };
    }
  }
}

function bundled(name) {
  const folder = join('node_modules', name);
  const { version, license, homepage } = JSON.parse(readFileSync(join(folder, 'package.json')));
  return {
    title: `${name} v${version}`,
    licence: license,
    source: homepage,
    texts: licenceTexts(folder),
  };
}

const parts = [...crates(), ...BUNDLED.map(bundled)];
const owners = new Map();
console.log(
  'ctf-wasm contains the standard library of Rust (MIT OR Apache-2.0), and these works.\n',
);
for (const { title, licence, source, texts } of parts) {
  console.log(`${title}: ${licence}${source ? `, ${source}` : ''}`);
  for (const text of texts) owners.set(text, [...(owners.get(text) ?? []), title]);
}
for (const [text, titles] of owners) console.log(`\n\n==== ${titles.join(', ')} ====\n\n${text}`);
