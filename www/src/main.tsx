import { render } from 'preact';
import { startDecoder } from './decoder.js';
import { App } from './shell/app.js';

// Opening waits for this, and reports a failure.
startDecoder().catch(() => undefined);

// A trace may follow this script in the page.
addEventListener('DOMContentLoaded', () =>
  render(<App />, document.getElementById('app') as HTMLElement),
);
