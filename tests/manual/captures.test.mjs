import { testCaptures } from './captures.mjs';
import { PAGES } from './pages.mjs';

/** The board's events go by the names that a page's examples use. */
const RENAMED = {
  'docs/live.md': { log: 'fault' },
  'docs/triggers.md': { log: 'overrun', isr_enter: 'irq_enter', isr_exit: 'irq_exit' },
  // These assert, so their board must not tell of the events that it pretends to drop.
  'README.md': { events_discarded: 'spare' },
  'docs/bench.md': { isr_enter: 'irq_raised', isr_exit: 'irq_served', events_discarded: 'spare' },
};

testCaptures(PAGES, RENAMED);
