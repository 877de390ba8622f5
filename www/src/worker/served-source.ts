// A capture that `hw-bridge --serve` gives out.

import type { CaptureSource, CaptureState } from '../capture.js';

/** A bridge that misses this many requests in a row has gone. */
const TRIES = 3;
const RETRY_MS = 300;
const GONE = 'hw-bridge is no longer serving';

export function servedSource(url: string): CaptureSource {
  let [version, last]: [number, CaptureState?] = [0];

  async function request(path: string, headers: Record<string, string> = {}): Promise<Response> {
    for (let tries = 1; ; tries++) {
      const response = await fetch(url + path, { headers, cache: 'no-store' }).catch(
        () => undefined,
      );
      if (response?.ok) return response;
      if (response && response.status !== 403) throw new Error(await response.text());
      if (tries === TRIES) throw new Error(GONE);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  return {
    async next() {
      try {
        for (const known = version; version === known; ) {
          const [latest, state] = await (await request(`state?after=${known}`)).json();
          // The runs that a flight recorder has forgotten are holes, so that no index changes.
          const runs = new Array(state.forgottenRuns).concat(state.runs);
          [version, last] = [latest, { ...state, runs }];
        }
        return last as CaptureState;
      } catch (cause) {
        if (!last) throw cause;
        const advice = `${GONE}. To see more than is in view, drop the trace’s folder here.`;
        if (last.advice === advice) return new Promise(() => {});
        last = { ...last, ending: last.ending ?? 'gone', bytesPerSecond: 0, advice };
        return last;
      }
    },
    async read(run, name, offset, length) {
      const range = `bytes=${offset}-${offset + length - 1}`;
      const path = name.split('/').map(encodeURIComponent).join('/');
      const response = await request(`runs/${run}/${path}`, { range });
      return new Uint8Array(await response.arrayBuffer());
    },
  };
}
