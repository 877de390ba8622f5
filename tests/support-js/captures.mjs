// Captures that the real `hw-bridge` makes, of links with something amiss.

import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { board } from './board.mjs';
import { BIN } from './programs.mjs';
import { writeFolder } from './traces.mjs';

const BRIDGE = join(BIN, 'hw-bridge');

/** For so long, the simulated board discards no event by itself. */
export const LOSSLESS = '800ms';

/** The bytes of the simulated board, and the path of its metadata. */
export function simulated(duration, ...options) {
  const folder = writeFolder({});
  const [raw, metadata] = [join(folder, 'raw'), join(folder, 'metadata')];
  const files = ['--file', raw, '--metadata', metadata];
  execFileSync(BRIDGE, ['simulate', ...files, '--duration', duration, ...options]);
  return { bytes: readFileSync(raw), metadata };
}

/** The same board, with metadata that lacks a class which some of its packets have. */
export function lackingClass() {
  const { bytes, metadata } = simulated(LOSSLESS);
  const text = readFileSync(metadata, 'utf8').replace(/^event \{ id = 9;.*$/m, '');
  return { bytes, metadata: join(writeFolder({ metadata: text }), 'metadata') };
}

/** A link with no packets and no counters, on which a few bytes are lost. */
export function lackingBytes() {
  const { metadata, stream } = board();
  const bytes = Buffer.concat([stream.subarray(0, 2000), stream.subarray(2003)]);
  return { bytes, metadata: join(writeFolder({ metadata }), 'metadata') };
}

/** Gives the folder of the first run, which is called `capture`. */
export function captured({ bytes, metadata }, ...options) {
  const [raw, folder] = [
    join(writeFolder({ raw: bytes }), 'raw'),
    join(writeFolder({}), 'capture'),
  ];
  const given = metadata ? ['--metadata', metadata] : [];
  execFileSync(BRIDGE, ['capture', '--file', raw, '-o', folder, ...given, ...options], {
    stdio: 'pipe',
  });
  return folder;
}

/** All the files under a folder, hidden ones too, by their paths. */
export function contentsOf(folder) {
  const isFile = (path) => statSync(join(folder, path)).isFile();
  const paths = readdirSync(folder, { recursive: true }).filter(isFile).sort();
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path))]));
}

/** The time and the name of each event that `ctf print` gives, whatever its status. */
export function printed(...words) {
  const { stdout, error } = spawnSync(join(BIN, 'ctf'), ['print', '--format', 'jsonl', ...words], {
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
  if (error) throw error;
  const lines = stdout.matchAll(/^\{"time_ns":(-?\d+),.*?"name":"([^"]*)"/gm);
  return Array.from(lines, ([, time, name]) => `${time} ${name}`);
}

/** The same of the package's events. */
export function asPrinted(events) {
  return events.map(({ timeNs, name }) => `${timeNs} ${name}`);
}
