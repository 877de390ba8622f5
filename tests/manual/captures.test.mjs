import assert from 'node:assert/strict';
import { test } from 'node:test';
import { testCaptures } from './captures.mjs';
import { REFERENCE_PAGES } from './pages.mjs';
import { LINKS } from './simulated-link.mjs';

/** The board's events go by the names that a page's examples use. */
const RENAMED = {
  'docs/capture.md': { log: 'overrun' },
  // These assert, so their board must not tell of the events that it pretends to drop.
  'README.md': { events_discarded: 'spare' },
  'docs/ci.md': { isr_enter: 'irq_raised', isr_exit: 'irq_served', events_discarded: 'spare' },
};

const tried = testCaptures(REFERENCE_PAGES, RENAMED);

test('the manual has a command for each link, for a trigger and for the server', () => {
  const flags = [...Object.keys(LINKS), 'trigger', 'serve'].map((name) => `--${name}`);
  const untried = flags.filter((flag) => !tried.some((line) => line.split(' ').includes(flag)));
  assert.deepEqual(untried, []);
});
