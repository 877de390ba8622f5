// Archives of contents by file name, for the package's and the page's tests.

import { deflateRawSync, gzipSync } from 'node:zlib';
import { integer } from './traces.mjs';

const TAR_BLOCK = 512;

const entriesOf = (files) =>
  Object.entries(files).map(([name, contents]) => [
    name,
    Buffer.isBuffer(contents) ? contents : Buffer.from(contents),
  ]);

export function tar(files) {
  const blocks = entriesOf(files).flatMap(([name, bytes]) => {
    const header = Buffer.alloc(TAR_BLOCK);
    header.write(name);
    header.write(bytes.length.toString(8), 124);
    header.fill(' ', 148, 156);
    header.write(`${header.reduce((sum, byte) => sum + byte).toString(8)}\0`, 148);
    return [header, bytes, Buffer.alloc(-bytes.length & (TAR_BLOCK - 1))];
  });
  return Buffer.concat([...blocks, Buffer.alloc(2 * TAR_BLOCK)]);
}

export function zip(files, { isStored = false } = {}) {
  const [members, directory] = [[], []];
  const length = (parts) =>
    integer(
      parts.reduce((sum, part) => sum + part.length, 0),
      4,
    );
  for (const [name, bytes] of entriesOf(files)) {
    const packed = isStored ? bytes : deflateRawSync(bytes);
    const crc = gzipSync(bytes, { level: 0 }).subarray(-8, -4);
    const common = Buffer.concat([
      ...[20, 0, isStored ? 0 : 8, 0, 0].map((field) => integer(field, 2)),
      ...[crc, length([packed]), length([bytes]), integer(Buffer.byteLength(name), 4)],
    ]);
    directory.push(
      Buffer.from('PK\x01\x02\0\0'),
      common,
      Buffer.alloc(10),
      length(members),
      Buffer.from(name),
    );
    members.push(Buffer.from('PK\x03\x04'), common, Buffer.from(name), packed);
  }
  const count = integer(Object.keys(files).length, 2);
  const end = [Buffer.from('PK\x05\x06\0\0\0\0'), count, count, length(directory), length(members)];
  return Buffer.concat([...members, ...directory, ...end, Buffer.alloc(2)]);
}
