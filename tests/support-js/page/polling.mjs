// Playwright soon looks only twice a second for what it waits for, and tests wait hundreds of times.
// With a short timeout it keeps looking ten times a second.

import { errors } from 'playwright-core';

const ROUND_MS = 2000;
const QUICK_ROUNDS = 3;

let isQuick = false;

/** Makes every locator's `waitFor` spend its first seconds in such rounds. */
export function pollQuickly(page) {
  if (isQuick) return;
  isQuick = true;
  const locators = Object.getPrototypeOf(page.locator('html'));
  const { waitFor } = locators;
  locators.waitFor = async function (options) {
    for (let round = 0; round < QUICK_ROUNDS; round++) {
      try {
        return await waitFor.call(this, { ...options, timeout: ROUND_MS });
      } catch (cause) {
        if (!(cause instanceof errors.TimeoutError)) throw cause;
      }
    }
    return waitFor.call(this, options);
  };
}

/** The locator, once it is in view. Its other methods would wait for that in the slow way. */
export async function shown(locator) {
  await locator.waitFor();
  return locator;
}
