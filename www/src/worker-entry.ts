// One script serves all kinds of worker, so that the page holds the package only once for them.

import { CAPTURE_WORKER } from './device/protocol.js';
import { HELPER_WORKER } from './helper/protocol.js';

// All are in this bundle, so each has run before the first message comes.
if (self.name === CAPTURE_WORKER) void import('./device/worker/main.js');
else if (self.name === HELPER_WORKER) void import('./helper/main.js');
else void import('./worker/main.js');
