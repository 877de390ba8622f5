// The memory of processes, in megabytes. Their own is what they do not share with files.

import { existsSync, readFileSync } from 'node:fs';

/** `resident` is the peak so far. */
export function memoryOf(id) {
  const status = existsSync(`/proc/${id}`) ? readFileSync(`/proc/${id}/status`, 'utf8') : '';
  const size = (name) => ((RegExp(`${name}:\\s*(\\d+)`).exec(status)?.[1] ?? 0) * 1024) / 1e6;
  return { own: size('RssAnon') + size('RssShmem'), resident: size('VmHWM') };
}

/** Follows the process that has the page and its worker. The result gives the peaks so far. */
export async function watchMemory(browser) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  const peaks = { own: 0, resident: 0 };
  const sample = () => {
    for (const { id } of processInfo.filter(({ type }) => type === 'renderer')) {
      const { own, resident } = memoryOf(id);
      peaks.own = Math.max(peaks.own, own);
      peaks.resident = Math.max(peaks.resident, resident);
    }
    return { ...peaks };
  };
  setInterval(sample, 50).unref();
  return sample;
}
