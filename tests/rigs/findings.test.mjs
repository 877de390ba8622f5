// Each planted bug of the recordings, from the drop to its culprit in two clicks.
// With SCREENSHOTS set to a folder, it leaves a picture of each there, in light and in dark.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pageTest } from '../support-js/page/page-test.mjs';
import { ROOT } from '../support-js/traces.mjs';

const RECORDINGS = join(process.env.SHARED, 'truth/recordings');
const RULES = join(ROOT, 'tests/truth/barectf-freertos.toml');
const freertos = (...names) => [...names.map((its) => join(RECORDINGS, 'freertos', its)), RULES];
const zephyr = (name) =>
  [`${name}/trace`, 'names.elf'].map((its) => join(RECORDINGS, 'zephyr', its));

/** The files, the kind, and the marks that lanes must have. These are the recordings' own truth. */
const BUGS = {
  'freertos-inversion': [
    freertos('inversion'),
    'priority-inversion',
    { comms: 'waits', spi: 'lock', logger: 'holder', crunch: 'culprit' },
  ],
  'freertos-queue': [
    freertos('queue'),
    'queue-full',
    { adc_q: 'full', sensor: 'reader', storage: 'culprit' },
  ],
  'freertos-deadlock': [
    freertos('deadlock'),
    'deadlock',
    { storage: 'deadlocked', settings: 'deadlocked', cfg: 'lock' },
  ],
  'freertos-leak': [
    freertos('leak', 'leak-names.elf'),
    'leak',
    { 'bytes in use': 'hdr_alloc+0x8' },
  ],
  'freertos-crash': [
    freertos('crash/ring.bin', 'crash/metadata'),
    'fault',
    { 'thread 0x200057e0': 'faulted' },
  ],
  'zephyr-deadlock': [
    zephyr('deadlock-1'),
    'deadlock',
    { net_tx: 'deadlocked', settings: 'deadlocked', cfg_mutex: 'lock' },
  ],
  'zephyr-inversion-sem': [
    zephyr('inversion-sem-1'),
    'priority-inversion',
    { control_loop: 'waits', spi_lock: 'lock', logger: 'holder', compressor: 'culprit' },
  ],
  // Inheritance bounds this inversion. Its burst makes another thread late.
  'zephyr-inversion-mutex': [
    zephyr('inversion-mutex'),
    'late-period',
    { housekeeping: 'late', compressor: 'culprit' },
  ],
  'zephyr-late-isr': [zephyr('late-isr'), 'late-period', { control_loop: 'late', CPU: 'culprit' }],
};

for (const [name, [files, kind, wanted]] of Object.entries(BUGS)) {
  pageTest(name, async (viewer, page) => {
    await viewer.drop(...files);
    await viewer.tab('Findings 1');
    await page.getByRole('button', { name: RegExp(`^${kind}: `) }).click();
    await page.locator('.why[aria-busy=true]').waitFor({ state: 'detached' });
    assert.deepEqual(await viewer.timeline.parts(), wanted);
    const [culprit, lanes] = await Promise.all(
      [page.locator('.culprit').last(), viewer.timeline.lanes].map((its) => its.boundingBox()),
    );
    assert.ok(culprit.y + culprit.height <= lanes.y + lanes.height);
    for (const colorScheme of process.env.SCREENSHOTS ? ['light', 'dark'] : []) {
      await page.emulateMedia({ colorScheme });
      await page.mouse.move(0, 0);
      await page.locator('.remark:empty').waitFor({ state: 'attached' });
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`) });
    }
  });
}
