// What the page of version 0.1.0 left in a browser, and the links that it wrote, open in today's.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { board } from '../support-js/board.mjs';
import { printed } from '../support-js/captures.mjs';
import { savedZip, untilCounted } from '../support-js/page/connecting.mjs';
import { browser } from '../support-js/page/page-test.mjs';
import { shown } from '../support-js/page/polling.mjs';
import { VIEWER_URL, Viewer } from '../support-js/page/viewer.mjs';
import { radios } from '../support-js/radios.mjs';
import { serve } from '../support-js/server.mjs';
import { ROOT, writeFolder } from '../support-js/traces.mjs';

function fixture(name) {
  return JSON.parse(gunzipSync(readFileSync(join(ROOT, `fixtures/released-page/${name}.json.gz`))));
}

const STORAGE = fixture('storage');
/** The newest first, as they are listed. */
const CAPTURES = fixture('shown');

/** It runs in the page. */
async function restore({ items, databases }) {
  Object.assign(localStorage, items);
  for (const { name, version, stores } of databases) {
    const request = indexedDB.open(name, version);
    request.onupgradeneeded = () => {
      for (const { name, keyPath, records } of stores) {
        const store = request.result.createObjectStore(name, { keyPath });
        for (const { key, value, base64 } of records)
          store.put(value ?? Uint8Array.fromBase64(base64), key);
      }
    };
    await new Promise((onsuccess, onerror) => Object.assign(request, { onsuccess, onerror }));
    request.result.close();
  }
}

/** `act` gets today's page, on its first visit since the upgrade. `files` are served beside it. */
function upgradeTest(name, { fragment = '', files }, act) {
  test(name, async (context) => {
    const pages = {
      'blank.html': '<link rel="icon" href="data:,">',
      'viewer.html': readFileSync(new URL(VIEWER_URL)),
    };
    const headers = { 'content-type': 'text/html' };
    const { url } = await serve(context, { ...pages, ...files }, { headers });
    // It is tall, so that all lanes and many rows are in view.
    const viewport = { width: 1280, height: 2400 };
    const viewer = await Viewer.open(browser, { url: `${url}blank.html`, viewport });
    context.after(() => viewer.page.close());
    await viewer.page.evaluate(restore, STORAGE);
    await viewer.page.goto(`${url}viewer.html#${fragment}`);
    await act(viewer, viewer.page);
    assert.deepEqual(viewer.errors, []);
  });
}

async function openListed(page, index) {
  const entry = await shown(page.locator('.earlier li').nth(index));
  await entry.getByRole('button', { name: 'Open' }).click();
}

/** The time, name, payload and context in each row of the table. */
async function allRows(viewer) {
  const rows = [];
  for (const count = await viewer.eventCount(); rows.length < count; ) {
    await viewer.goTo(rows.length + 1);
    await viewer.row(rows.length + 1);
    const inView = await viewer.page.locator('tr[aria-busy=false]').evaluateAll((all) => {
      const columns = ['time', 'name', 'payload', 'context'];
      return all.map((row) => [
        row.id,
        columns.map((name) => row.querySelector(`.${name}`)?.textContent ?? ''),
      ]);
    });
    const byId = new Map(inView);
    const next = () => byId.get(`event-${rows.length + 1}`);
    while (next()) rows.push(next());
  }
  return rows;
}

async function expectRun(viewer, { problems, lanes, rows }) {
  await untilCounted(viewer.page, rows.length);
  await viewer.tab('Events');
  assert.deepEqual(await allRows(viewer), rows);
  const titles = await viewer.timeline.titles();
  assert.deepEqual(
    lanes.filter((lane) => !titles.includes(lane)),
    [],
  );
  await viewer.tab('Problems');
  await viewer.page.locator('.problems').getByText(problems, { exact: true }).waitFor();
}

/** What `ctf` reads in a folder, with times from the first event as the page has them. */
function timesAndNames(folder) {
  const events = printed(folder).map((line) => line.split(' '));
  const seconds = (time) => (Number(BigInt(time) - BigInt(events[0][0])) / 1e9).toFixed(9);
  return events.map(([time, name]) => [seconds(time), name]);
}

upgradeTest('the stored captures are listed, in the theme that was chosen', {}, async (_, page) => {
  await page.locator('.earlier').waitFor();
  const listed = await page.locator('.earlier .about .key').allTextContents();
  assert.deepEqual(
    listed,
    CAPTURES.map((capture) => capture.listed),
  );
  assert.equal(await page.evaluate(() => document.documentElement.style.colorScheme), 'dark');
});

for (const [index, { has, bar, linkErrors, rules, runs }] of CAPTURES.entries()) {
  upgradeTest(
    `a stored capture with ${has} opens whole, and is saved`,
    {},
    async (viewer, page) => {
      await openListed(page, index);
      await viewer.eventCount();
      // The page no longer claims that where bytes were rejected.
      const facts = bar.replace(' · nothing lost', '');
      assert.equal(await page.locator('.capture-bar .facts').textContent(), facts);
      assert.deepEqual(
        await page.locator('.link-errors').allTextContents(),
        linkErrors ? [linkErrors] : [],
      );
      const saved = writeFolder(await savedZip(page));
      for (const run of runs) {
        if (runs.length > 1) await page.getByLabel('Run', { exact: true }).selectOption(run.name);
        await expectRun(viewer, run);
        const folder = join(saved, run.name.replace(/-\d{8}-\d{6}/, ''));
        assert.deepEqual(
          timesAndNames(folder),
          run.rows.map((row) => row.slice(0, 2)),
        );
      }
      await viewer.tab('Rules');
      assert.equal(await page.getByRole('textbox', { name: 'Rules' }).inputValue(), rules);
    },
  );
}

// The released page wrote the next two links, and showed what is expected of them.
const VIEW = [
  'trace=capture-20270102-115802&view=10000000_80000000&select=19999998_60000003&cursor=30202937:0:512:3432',
  'filter=name%20%3D%3D%20adc_sample',
  'column=number&column=time&column=delta&column=name&column=payload&column=context&column=.millivolts',
  'plot=%7B%22name%22:%22adc_sample.channel%22%2C%22when%22:%22name%20%3D%3D%20%5C%22adc_sample%5C%22%22%2C%22field%22:%22payload.channel%22%7D',
  'assert=max(isr)%20%3C%2050us%3B%20count(adc_sample)%20%3E%20100',
  'fold=Interrupts&hide=Threads/sensor%20(0x20000400)/states&paused=yes',
];

upgradeTest(
  'a link brings back the view of a stored capture',
  { fragment: VIEW.join('&') },
  async (viewer, page) => {
    await openListed(page, CAPTURES.length - 1);
    await viewer.expectCursor('adc_sample', 79);
    await page.getByText('23 matches').waitFor();
    await page.getByRole('columnheader', { name: 'millivolts' }).waitFor();
    await viewer.timeline.expectWindow((begin, end) => begin === 0.01 && end === 0.08);
    const titles = await viewer.timeline.titles();
    assert.ok(titles.includes('Plots: adc_sample.channel'));
    assert.deepEqual(
      titles.filter((title) => /^Interrupts|sensor/.test(title)),
      [],
    );
    await viewer.tab('Statistics');
    const outcomes = await (await shown(page.locator('.assertions[aria-busy=false]'))).innerText();
    assert.match(outcomes, /passed\s+max\(isr\) < 50us: 8\.917 us in 19 samples/);
    assert.match(outcomes, /failed\s+count\(adc_sample\) > 100: 8 events/);
  },
);

const CLOCKS = [
  'trace=run&tab=statistics',
  "rules=%5B%5Bspan%5D%5D%0Aname%20%3D%20'message'%0Abegin%20%3D%20'name%20%3D%3D%20send'%0Aend%20%3D%20'name%20%3D%3D%20receive'%0Amatch%20%3D%20'key'",
  'clocks=%7B%22anchor%22:false%2C%22shifts%22:%5B%7B%22trace%22:%22run/b%22%2C%22offset%22:%22-1231s%22%2C%22driftPpm%22:0%7D%5D%2C%22align%22:%5B%5D%7D',
];

upgradeTest(
  'a link brings back its rules and clocks',
  { fragment: CLOCKS.join('&') },
  async (viewer, page) => {
    await viewer.drop(writeFolder(radios(), 'run'));
    await page
      .locator('.summary')
      .getByText(/^800 events · 39\.9\d* s /)
      .waitFor();
    const [[name, count]] = await viewer.figures('Spans');
    assert.deepEqual([name, count], ['message', '203']);
  },
);

const { metadata, stream } = board();
upgradeTest(
  'a link names a raw capture and its metadata',
  {
    fragment: 'url=uart.bin&metadata=app.tsdl',
    files: { 'uart.bin': stream, 'app.tsdl': metadata },
  },
  async (viewer) => {
    assert.equal(await viewer.eventCount(), 699);
  },
);
