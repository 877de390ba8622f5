// The released commands, in the same way as today's.

import { testCaptures } from '../manual/captures.mjs';
import { testCommands } from '../manual/commands.mjs';
import { PAGES } from './examples.mjs';

testCommands(PAGES);
testCaptures(PAGES, {
  'bench.md': { isr_enter: 'irq_raised', isr_exit: 'irq_served', events_discarded: 'spare' },
  'live.md': { log: 'fault' },
  'readme.md': { events_discarded: 'spare' },
  'triggers.md': { log: 'overrun', isr_enter: 'irq_enter', isr_exit: 'irq_exit' },
});
