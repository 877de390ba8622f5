// The real `hw-bridge`, serving a capture from a link that the caller writes to.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { BIN } from '../programs.mjs';
import { writeFolder } from '../traces.mjs';
import { VIEWER_URL } from './viewer.mjs';

export { BIN };

const SIMULATED_PACKET_BYTES = 512;

/** The path of the simulated board's metadata, and its packets. */
export function simulate(duration) {
  const [metadata, raw] = ['metadata', 'raw'].map((name) => join(writeFolder({}), name));
  execFileSync(join(BIN, 'hw-bridge'), [
    'simulate',
    '--metadata',
    metadata,
    '--file',
    raw,
    '--duration',
    duration,
  ]);
  const bytes = readFileSync(raw);
  const packets = [];
  for (
    let start = bytes.indexOf('c11ffcc1', 'hex');
    start < bytes.length;
    start += SIMULATED_PACKET_BYTES
  ) {
    packets.push(bytes.subarray(start, start + SIMULATED_PACKET_BYTES));
  }
  return { metadata, packets };
}

/** It captures into `folder` what is written to `link`. */
export async function serveCapture(metadata, folder, ...options) {
  const board = createServer({ noDelay: true }).listen(0, '127.0.0.1');
  await once(board, 'listening');
  const link = ['--tcp', `127.0.0.1:${board.address().port}`, '--metadata', metadata];
  const serving = ['--serve', '--viewer', fileURLToPath(VIEWER_URL)];
  const bridge = spawn(
    join(BIN, 'hw-bridge'),
    ['capture', ...link, '-o', folder, ...serving, ...options],
    {
      stdio: ['ignore', 'pipe', 'ignore'],
    },
  );
  const exited = once(bridge, 'exit').then(([status]) => status);
  const failed = exited.then((status) =>
    Promise.reject(new Error(`hw-bridge exited with ${status}`)),
  );
  const started = Promise.all([
    once(createInterface(bridge.stdout), 'line'),
    once(board, 'connection'),
  ]);
  const [[url], [socket]] = await Promise.race([started, failed]).finally(() => board.close());
  socket.on('error', () => {});
  return { bridge, exited, url, link: socket };
}
