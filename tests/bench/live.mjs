// Sends a workload to `hw-bridge capture --serve`, and prints a line of JSON:
// node live.mjs alone|followed TRACE BYTES_PER_SECOND

import { once } from 'node:events';
import { createReadStream, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveCapture } from '../support-js/page/bridge.mjs';
import { launch, Viewer } from '../support-js/page/viewer.mjs';
import { writeFolder } from '../support-js/traces.mjs';
import { memoryOf, watchMemory } from './memory.mjs';

const PACKET_BYTES = 4096;
/** This many are sent one by one, before the others and after. */
const TIMED_PACKETS = 300;
/** Memory is noted this often on the way. */
const STAGES = 4;
const TICKS_PER_SECOND = 100;

const [mode, trace, rate] = process.argv.slice(2);
const stream = join(trace, 'stream');
const { size } = statSync(stream);
const now = () => performance.timeOrigin + performance.now();

function cpuSeconds({ pid }) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

/** The milliseconds from writing each packet to the frame that has its last event in the table. */
async function timePackets(link, page, start) {
  const bytes = await buffer(
    createReadStream(stream, { start, end: start + TIMED_PACKETS * PACKET_BYTES - 1 }),
  );
  if (!page) return void link.write(bytes);
  const times = [];
  for (let offset = 0; offset < bytes.length; offset += PACKET_BYTES) {
    await page.evaluate(() => {
      const newest = () => [...document.querySelectorAll('tbody tr[aria-busy=false]')].at(-1)?.id;
      const old = newest();
      globalThis.shown = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          if (!newest() || newest() === old) return;
          observer.disconnect();
          const drawn = () => resolve(performance.timeOrigin + performance.now());
          requestAnimationFrame(() => scheduler.postTask(drawn, { priority: 'user-blocking' }));
        });
        observer.observe(document.body, { subtree: true, childList: true, attributes: true });
      });
    });
    const written = now();
    link.write(bytes.subarray(offset, offset + PACKET_BYTES));
    times.push((await page.evaluate(() => globalThis.shown)) - written);
    // Not in step with the frames.
    await sleep(40 + ((offset / PACKET_BYTES) % 17));
  }
  return times;
}

async function send(link, start, end) {
  const started = now();
  let sent = 0;
  for await (const bytes of createReadStream(stream, {
    start,
    end: end - 1,
    highWaterMark: 256 << 10,
  })) {
    if (!link.write(bytes)) await once(link, 'drain');
    sent += bytes.length;
    const lead = started + (1000 * sent) / Number(rate) - now();
    if (lead > 0) await sleep(lead);
  }
}

async function awaitFile(path, bytes) {
  while ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) < bytes) await sleep(10);
}

/** Waits until the table and the lanes have all that the bridge has. */
async function catchUp(viewer, folder) {
  await sleep(1500);
  const { events } = JSON.parse(readFileSync(join(folder, '.hw-bridge/report.json'), 'utf8'));
  await viewer?.page.locator(`#event-${events}[aria-busy=false]`).waitFor({ timeout: 0 });
  await viewer?.page.locator('.lanes[aria-busy=false]').waitFor({ timeout: 0 });
  return events;
}

const folder = join(writeFolder({}), 'capture');
const { bridge, link, url } = await serveCapture(join(trace, 'metadata'), folder);
const browser = mode === 'followed' ? await launch() : undefined;
try {
  const viewer = browser && (await Viewer.open(browser, { url }));
  const pageMemory = browser && (await watchMemory(browser));
  const captured = join(folder, 'stream_0');
  const timed = TIMED_PACKETS * PACKET_BYTES;
  await sleep(1500);
  const early = await timePackets(link, viewer?.page, 0);
  await awaitFile(captured, timed);

  const [cpuBefore, started, memory] = [cpuSeconds(bridge), now(), []];
  const border = (stage) => timed + Math.round((stage * (size - 2 * timed)) / STAGES);
  for (let stage = 0; stage < STAGES; stage++) {
    await send(link, border(stage), border(stage + 1));
    memory.push({ bridge: memoryOf(bridge.pid).resident, page: pageMemory?.().own });
  }
  await awaitFile(captured, size - timed);
  const [cpu, seconds] = [cpuSeconds(bridge) - cpuBefore, (now() - started) / 1000];
  await catchUp(viewer, folder);
  const cpuOnceSeen = cpuSeconds(bridge) - cpuBefore;
  const late = await timePackets(link, viewer?.page, size - timed);
  await awaitFile(captured, size);
  const events = await catchUp(viewer, folder);
  memory.push({ bridge: memoryOf(bridge.pid).resident, page: pageMemory?.().own });
  if (viewer?.errors.length > 0) throw new Error(viewer.errors.join('\n'));
  console.log(
    JSON.stringify({
      events,
      bytes: size - 2 * timed,
      seconds,
      cpu,
      cpuOnceSeen,
      early,
      late,
      memory,
    }),
  );
} finally {
  bridge.kill('SIGKILL');
  await browser?.close();
}
