import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The path of the first of these that is installed. */
export function programNamed(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** The path of the browser. */
export const CHROMIUM =
  process.env.CHROMIUM || programNamed('chromium', 'chromium-browser', 'google-chrome');

if (!CHROMIUM) {
  throw new Error('install Chromium (Debian: apt-get install chromium), or set CHROMIUM to it');
}

const UNWANTED_FEATURES = [
  // With these, each window loads pages of its own, which cost as much as a test.
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  // A spare process for each context is never used.
  'SpareRendererForSitePerProcess',
  // This list replaces Playwright's. These of it keep the browser off the network,
  'AimEnabled',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PreconnectToSearch',
  // and these it needs to drive pages.
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'PaintHolding',
  'ThirdPartyStoragePartitioning',
];

export const CHROMIUM_FLAGS = [`--disable-features=${UNWANTED_FEATURES}`];
