// One script serves both kinds of worker, so that the page holds the package only once for them.

import { CAPTURE_WORKER } from './device/protocol.js';

// Both are in this bundle, so either has run before the first message comes.
void (self.name === CAPTURE_WORKER
  ? import('./device/worker/main.js')
  : import('./worker/main.js'));
