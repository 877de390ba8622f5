// Times the viewer in Chromium, and prints a line of JSON: node viewer.mjs open|roam TRACE
//
// Each time runs from the page's own event to the frame that shows the result.

import { launch, Viewer } from '../support-js/page/viewer.mjs';
import { watchMemory } from './memory.mjs';

/** Zooming in stops at about this many events in view. */
const FEWEST_EVENTS = 200;
const ZOOM_STEP = 1.5;

const FIRST_ROWS = '#event-1[aria-busy=false]';
const OVERVIEW = '.overview[aria-busy=false]';
const LANES = '.lanes[aria-busy=false]';

/** Does `act`, and gives the seconds from its event until each selector has been drawn. */
async function timed(page, type, act, ...selectors) {
  await page.evaluate(
    ([type, selectors]) => {
      const frame = () =>
        new Promise((drawn) =>
          requestAnimationFrame(() => scheduler.postTask(drawn, { priority: 'user-blocking' })),
        );
      const shown = (selector) =>
        new Promise((resolve) => {
          const observer = new MutationObserver(() => {
            if (!document.querySelector(selector)) return;
            observer.disconnect();
            resolve();
          });
          observer.observe(document.body, { subtree: true, childList: true, attributes: true });
        });
      globalThis.times = new Promise((resolve) => {
        const start = ({ timeStamp }) => {
          const since = () => (performance.now() - timeStamp) / 1000;
          resolve(Promise.all(selectors.map((its) => shown(its).then(frame).then(since))));
        };
        addEventListener(type, start, { once: true, capture: true });
      });
    },
    [type, selectors],
  );
  await act();
  return page.evaluate(() => globalThis.times);
}

/** At each zoom, from the whole trace down, it pans and jumps to a far place. */
async function roam(page, events) {
  const times = { zoom: [], pan: [], jump: [] };
  const press = async (key) =>
    (await timed(page, 'keydown', () => page.keyboard.press(key), LANES))[0];
  const strip = await page.locator('.overview').boundingBox();
  for (let level = 1; events / ZOOM_STEP ** level > FEWEST_EVENTS; level++) {
    times.zoom.push(await press('w'));
    if (level < 4) continue;
    times.pan.push(await press(level % 2 ? 'a' : 'd'));
    const share = 0.2 + 0.6 * ((level * 0.382) % 1);
    const old = await page.locator('.detail h2').textContent();
    const row = await page.locator('[role=grid]').getAttribute('aria-activedescendant');
    await page.locator('.detail h2').evaluate((heading, text) => {
      const observer = new MutationObserver(() =>
        heading.toggleAttribute('data-new', heading.textContent !== text),
      );
      heading.removeAttribute('data-new');
      heading.observer?.disconnect();
      heading.observer = observer;
      observer.observe(heading, { subtree: true, characterData: true, childList: true });
    }, old);
    const click = () => page.mouse.click(strip.x + share * strip.width, strip.y + 20);
    const everything = `#app:has(${LANES}):has(h2[data-new]):has(tr[aria-selected=true]:not(#${row}))`;
    times.jump.push(...(await timed(page, 'pointerup', click, everything)));
  }
  return times;
}

const [mode, trace] = process.argv.slice(2);
const browser = await launch();
try {
  const viewer = await Viewer.open(browser);
  const { page } = viewer;
  // As long as it takes a user to drag a folder there.
  await page.waitForTimeout(1500);
  const memory = await watchMemory(browser);
  const empty = memory();
  const [rows, overview, lanes] = await timed(
    page,
    'drop',
    () => viewer.drop(trace),
    FIRST_ROWS,
    OVERVIEW,
    LANES,
  );
  const events = await viewer.eventCount();
  const moves = mode === 'roam' ? await roam(page, events) : {};
  if (viewer.errors.length > 0) throw new Error(viewer.errors.join('\n'));
  console.log(JSON.stringify({ events, rows, overview, lanes, ...moves, empty, peak: memory() }));
} finally {
  await browser.close();
}
