// Capturing from a board in the page, and what hw-bridge makes of the same bytes.

import { execFileSync } from 'node:child_process';
import { dirname } from 'node:path';
import { captured, contentsOf } from '../captures.mjs';
import { writeFolder } from '../traces.mjs';
import { shown } from './polling.mjs';

export const ALL_FAULTS = [
  '--faults',
  'drop,insert,flip,cut,duplicate,restart',
  '--fault-spacing',
  '40',
];

/** The files that hw-bridge writes into `capture`, `capture-2` and so on, and its report. */
export function bridged(bytes, metadata, ...options) {
  const all = contentsOf(dirname(captured({ bytes, metadata }, ...options)));
  // The page keeps only those that the streams need.
  const isKept = ([path]) => !/\/\.hw-bridge\/(?!seams|undecodable)/.test(path);
  const report = JSON.parse(all['capture/.hw-bridge/report.json']);
  return { files: Object.fromEntries(Object.entries(all).filter(isKept)), report };
}

/** Takes the time out of the names of a capture's folders. */
export function undated(files) {
  return Object.fromEntries(
    Object.entries(files).map(([path, bytes]) => [path.replace(/-\d{8}-\d{6}/, ''), bytes]),
  );
}

export function unzipped(path) {
  const folder = writeFolder({});
  execFileSync('python3', ['-m', 'zipfile', '--extract', path, folder]);
  return undated(contentsOf(folder));
}

/** Saves as a browser without a file picker does, since a test cannot answer one. */
export async function savedZip(page) {
  await page.evaluate(() => Object.assign(window, { showSaveFilePicker: undefined }));
  const saving = page.waitForEvent('download');
  await press(page, 'Save zip…');
  return unzipped(await (await saving).path());
}

export async function press(page, name) {
  // A click waits for frames, of which a tab in the background gets few.
  await page.bringToFront();
  await (await shown(page.getByRole('button', { name, exact: true }))).click();
}

/** Fills in the dialog, and presses Connect. `fields` are by their labels. */
export async function connect(viewer, { metadata, rules, ...fields }) {
  const { page } = viewer;
  const dialog = page.getByRole('dialog');
  if (!(await dialog.isVisible())) await press(page, 'Connect a board…');
  if (metadata) await viewer.pick(metadata, 'Choose metadata…');
  if (rules) await viewer.pick(rules, 'Choose rules…');
  for (const [label, value] of Object.entries(fields)) {
    const field = dialog.getByLabel(label);
    if (value === true) await field.check();
    else if (value.label) await field.selectOption(value);
    else await field.fill(value);
  }
  await press(page, 'Connect');
}

export function untilCapturing(page) {
  return page.getByRole('button', { name: 'Stop capture', exact: true }).waitFor();
}

/** The bar offers to connect again only then. */
export function untilEnded(page) {
  return page.locator('.capture-tools').getByRole('button', { name: 'Connect a board…' }).waitFor();
}

export function untilCounted(page, events) {
  const start = new RegExp(`^${events.toLocaleString('en-US')} events`);
  return page.locator('.summary').filter({ hasText: start }).waitFor();
}

export function eventsOfLastRun({ traces }) {
  return traces.at(-1).streams.reduce((sum, stream) => sum + stream.events, 0);
}
