// Drives dist/viewer.html in Chromium, as its user would.

import { resolve } from 'node:path';
import { chromium } from 'playwright-core';
import { CHROMIUM, CHROMIUM_FLAGS } from './chromium.mjs';
import { pollQuickly, shown } from './polling.mjs';
import { Timeline } from './timeline.mjs';

export const VIEWER_URL = new URL('../../../dist/viewer.html', import.meta.url).href;

export function launch({ flags = [], ...options } = {}) {
  const args = [...CHROMIUM_FLAGS, ...flags];
  // In the POSIX locale, Chromium cannot open a file whose name is not ASCII.
  const env = { ...process.env, LC_ALL: 'C.UTF-8' };
  return chromium.launch({ executablePath: CHROMIUM, args, env, ...options });
}

export class Viewer {
  /** Uncaught errors and errors on the console, which include breaches of the content policy. */
  errors = [];
  requests = [];

  static async open(browser, { url = VIEWER_URL, ...options } = {}) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
    const viewer = new Viewer(page);
    await page.goto(url);
    return viewer;
  }

  constructor(page) {
    pollQuickly(page);
    this.page = page;
    this.timeline = new Timeline(page);
    page.on('pageerror', (error) => this.errors.push(error.message));
    page.on('console', (line) => line.type() === 'error' && this.errors.push(line.text()));
    page.on('request', (request) => this.requests.push(request.url()));
  }

  async drop(...paths) {
    const session = await this.page.context().newCDPSession(this.page);
    const data = { items: [], files: paths.map((path) => resolve(path)), dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop']) {
      await session.send('Input.dispatchDragEvent', { type, x: 400, y: 300, data });
    }
  }

  async pick(paths, button = 'Open folder…') {
    const chooser = this.page.waitForEvent('filechooser');
    await this.page.getByRole('button', { name: button }).click();
    await (await chooser).setFiles(paths);
  }

  async filter(text) {
    const box = await shown(this.page.getByRole('combobox', { name: 'Filter' }));
    await box.fill(text);
    await this.page.keyboard.press('Enter');
  }

  async tab(name) {
    await (await shown(this.page.getByRole('tab', { name }))).click();
  }

  /** Waits until the cursor is on the event with this name and number. */
  expectCursor(name, number) {
    const heading = `${name} #${number.toLocaleString('en-US')}`;
    return this.page.getByRole('heading', { name: heading, exact: true }).waitFor();
  }

  /** The cells of a table of statistics, once it is up to date. */
  async figures(caption) {
    await this.page.locator('.statistics[aria-busy=false]').waitFor();
    const rows = this.page.getByRole('table', { name: caption }).locator('tbody tr');
    return rows.evaluateAll((all) =>
      all.map((row) => [...row.cells].map((cell) => cell.textContent.trim())),
    );
  }

  /** Waits until the trace has been counted. Throws what the page says if it cannot be opened. */
  async eventCount() {
    const outcome = this.page.locator('.summary[aria-busy=false], .failure [role=alert]');
    const text = await (await shown(outcome)).innerText();
    const [, count] = /^([\d,]+) events? /.exec(text) ?? [];
    if (!count) throw new Error(text);
    return Number(count.replaceAll(',', ''));
  }

  /** Selects an event by its number, from 1. */
  async goTo(number) {
    await (await shown(this.page.getByLabel('Go to event'))).fill(String(number));
    await this.page.keyboard.press('Enter');
  }

  /** Waits until the event with this number is in view, and gives what its row says. */
  async row(number) {
    const selector = `#event-${number}[aria-busy=false]`;
    const found = await shown(this.page.locator(selector));
    const cells = await found.evaluate((row, wanted) => {
      // A scroll may have given the element to another event since it was found.
      if (!row.matches(wanted)) return undefined;
      return Object.fromEntries([...row.cells].map((cell) => [cell.className, cell.textContent]));
    }, selector);
    return cells ?? this.row(number);
  }

  /** The numbers of the rows that exist. */
  async rowNumbers() {
    const numbers = await this.page.locator('tbody .number').allTextContents();
    return numbers.map((number) => Number(number.replaceAll(',', '')));
  }
}
