import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import puppeteer from 'puppeteer-core';
import { zip } from '../support-js/archives.mjs';
import { board } from '../support-js/board.mjs';
import { kernel, RULES } from '../support-js/kernel.mjs';
import { programNamed } from '../support-js/page/chromium.mjs';
import { VIEWER_URL } from '../support-js/page/viewer.mjs';
import { ticks, writeFolder } from '../support-js/traces.mjs';

const executablePath = process.env.FIREFOX || programNamed('firefox', 'firefox-esr');
const MISSING =
  'it needs Firefox (Debian: apt-get install firefox-esr), or FIREFOX set to its path';
const skip = !executablePath && process.env.CI !== 'true' && `*** SKIPPED: ${MISSING} ***`;

test('the page opens traces, lists their events and shows a finding in Firefox', {
  skip,
}, async (context) => {
  assert.ok(executablePath, MISSING);
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath,
    defaultViewport: { width: 1280, height: 720 },
  });
  context.after(() => browser.close());
  const [page, errors] = [await browser.newPage(), []];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.goto(VIEWER_URL);
  const textsOf = (selector) => page.$$eval(selector, (all) => all.map((its) => its.textContent));
  const open = async (files, summary) => {
    const folder = writeFolder(files);
    await (await page.$('input[multiple]')).uploadFile(
      ...Object.keys(files).map((name) => join(folder, name)),
    );
    await page.waitForFunction(
      (start) => document.querySelector('.summary')?.textContent.startsWith(start),
      {},
      summary,
    );
    await page.waitForSelector('.lanes[aria-busy=false]');
  };

  await open({ 'board.zip': zip(board()) }, '699 events ·');
  assert.deepEqual(await textsOf('#event-4 .payload'), ['channel=0 level=0 power=OFF (0)']);
  assert.ok((await textsOf('.lane > span')).includes('dsp (0x100)'));
  await open(ticks(3000), '600,000 events ·');
  await page.keyboard.press('End');
  await page.waitForSelector('#event-600000[aria-selected=true]');
  assert.deepEqual(await textsOf('#event-600000 .payload'), ['count=599999']);
  await open({ ...kernel(), 'rules.toml': RULES }, '');
  await (await page.waitForSelector('.findings-count')).click();
  await page.waitForSelector('.why[aria-busy=false]');
  assert.match((await textsOf('.why p'))[0], /radio waited for spi, which logger held/);
  assert.deepEqual(await textsOf('.lane:has(.culprit) > span'), ['crunch']);
  assert.deepEqual(errors, []);
});
