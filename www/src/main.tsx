import { messageOf } from 'ctf-wasm/unstable';
import { render } from 'preact';
import { startDecoder } from './decoder.js';
import { App } from './shell/app.js';

// The page asks the decoder about paths and has it write times, so that starts first.
const page = startDecoder().then(
  () => <App />,
  (cause) => <p role="alert">The viewer cannot start: {messageOf(cause)}</p>,
);

// A trace may follow this script in the page.
addEventListener('DOMContentLoaded', async () =>
  render(await page, document.getElementById('app') as HTMLElement),
);
