import { render } from 'preact';
import { App } from './shell/app.js';

// A trace may follow this script in the page.
addEventListener('DOMContentLoaded', () =>
  render(<App />, document.getElementById('app') as HTMLElement),
);
