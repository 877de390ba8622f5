// Prints the settings that make wasm-bindgen's test runner use our Chromium.

import { CHROMIUM } from '../support-js/page/chromium.mjs';

console.log(JSON.stringify({ 'goog:chromeOptions': { binary: CHROMIUM } }));
