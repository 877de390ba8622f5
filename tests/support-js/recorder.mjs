// The recorder for firmware, built for this machine, and what it records.

import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, writeFolder } from './traces.mjs';

const TESTS = join(ROOT, 'tests/recorder/host');

/** For a test's options. */
export const skip = process.platform !== 'linux' && 'the recorder needs a machine with ELF files';

/** The paths of the program, and of what it wrote when it ran with these words. */
export function recorded(source, words, ...options) {
  const folder = writeFolder({});
  const [elf, raw] = [join(folder, 'firmware.elf'), join(folder, 'raw.bin')];
  const includes = [`-I${TESTS}`, `-I${join(ROOT, 'hw-bridge/recorder')}`];
  execFileSync('cc', [...includes, ...options, '-pthread', join(TESTS, source), '-o', elf]);
  writeFileSync(raw, execFileSync(elf, words, { stdio: ['ignore', 'pipe', 'ignore'] }));
  return { elf, raw };
}

export const ringDump = () =>
  recorded('random_run.c', ['1', '2000', 'dump'], '-DCTF_MODE=CTF_RING');
export const logLines = () => recorded('calls.c', ['logs']);
