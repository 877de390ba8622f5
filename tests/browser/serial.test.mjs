// Chromium's own Web Serial, against a pseudo-terminal.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { simulated } from '../support-js/captures.mjs';
import { CHROMIUM } from '../support-js/page/chromium.mjs';
import {
  ALL_FAULTS,
  bridged,
  connect,
  eventsOfLastRun,
  press,
  savedZip,
  untilCapturing,
  untilCounted,
  untilEnded,
} from '../support-js/page/connecting.mjs';
import { launch, Viewer } from '../support-js/page/viewer.mjs';
import { writeFolder } from '../support-js/traces.mjs';

const UNSHARE = process.getuid?.() === 0 ? ['--mount'] : ['--mount', '--map-root-user'];
const MISSING =
  'it needs Linux with /dev/ttyS0 and /etc/chromium, and the right to `unshare --mount`';
const trial = 'mount --bind /dev/null /dev/ttyS0 && test -d /etc/chromium';
const isPossible = spawnSync('unshare', [...UNSHARE, 'sh', '-c', trial]).status === 0;
const skip = !isPossible && process.env.CI !== 'true' && `*** SKIPPED: ${MISSING} ***`;

/**
 * Chromium lists only the kernel's own ports, and a test cannot answer its picker. So in mounts of
 * its own, each of those is the pseudo-terminal, and a policy grants them to the page.
 */
function launchWithPort(pty) {
  const folder = writeFolder({
    'etc/policies/managed/serial.json': JSON.stringify({
      SerialAllowAllPortsForUrls: ['file:///'],
    }),
    browser: `#!/bin/sh
exec unshare ${UNSHARE.join(' ')} sh -ec '
  for port in /dev/tty[A-Z]*; do mount --bind "$PTY" "$port"; done
  mount --bind "$POLICIES" /etc/chromium
  exec "$CHROMIUM" "$@"' sh "$@"
`,
  });
  const executablePath = join(folder, 'browser');
  chmodSync(executablePath, 0o755);
  const env = { ...process.env, PTY: pty, POLICIES: join(folder, 'etc'), CHROMIUM };
  return launch({ executablePath, env });
}

test('a serial port gives the files of hw-bridge, through damage and a restart', {
  skip,
}, async (context) => {
  assert.ok(isPossible, MISSING);
  const { bytes, metadata } = simulated('2s', ...ALL_FAULTS);
  const { files, report } = bridged(bytes, metadata);
  assert.ok(report.restarts > 0 && report.lost_packets > 0);

  // The simulator's own terminal would send before Chromium has set the port up.
  const line = spawn('python3', [
    fileURLToPath(new URL('../support-js/page/serial_line.py', import.meta.url)),
  ]);
  context.after(() => line.kill());
  const [pty] = await once(line.stdout, 'data');
  const browser = await launchWithPort(String(pty).trim());
  context.after(() => browser.close());
  const viewer = await Viewer.open(browser);
  const { page } = viewer;

  // Stopping lets go of the port.
  await connect(viewer, { metadata, 'Baud rate': '921600' });
  await press(page, 'Stop capture');
  await page.getByText('Nothing was captured.').waitFor();
  line.kill('SIGUSR1');
  await once(line.stdout, 'data');
  await connect(viewer, {});
  await untilCapturing(page);
  await page.getByText('Serial port at 921600 baud').waitFor();

  line.stdin.write(bytes);
  await untilCounted(page, eventsOfLastRun(report));
  line.stdin.end();
  await untilEnded(page);
  await page.getByText('the link closed').waitFor();
  await page
    .getByText(
      `lost ${report.lost_packets} packets on the way, ${report.lost_events} events on the target`,
    )
    .waitFor();
  assert.deepEqual(await savedZip(page), files);
  assert.deepEqual(viewer.errors, []);
});
