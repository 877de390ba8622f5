// A capture that `hw-bridge --serve` gives out.

import type { CaptureSource, CaptureState } from '../capture.js';

/** The bridge answers a request for its state within a second, news or not. */
const STATE_PATIENCE_MS = 3000;
const READ_PATIENCE_MS = 15_000;
const TRIES = 2;
const RETRY_MS = 300;
/** A capture that is at work makes a state many times a second. */
const STALLED_SECONDS = 4;
const UNREACHED = 'hw-bridge does not answer';

function rest(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, RETRY_MS));
}

export function servedSource(url: string): CaptureSource {
  let [version, last]: [number, CaptureState?] = [0];

  async function request(path: string, patienceMs: number, headers: Record<string, string> = {}) {
    const signal = AbortSignal.timeout(patienceMs);
    for (let tries = 1; ; tries++) {
      const answer = await fetch(url + path, { headers, signal, cache: 'no-store' })
        .then(async (response) => ({ response, body: await response.arrayBuffer() }))
        .catch(() => undefined);
      if (answer?.response.ok) return answer;
      // Another bridge on the same port refuses the token.
      if (answer && answer.response.status !== 403)
        throw new Error(new TextDecoder().decode(answer.body));
      if (tries === TRIES || signal.aborted) throw new Error(UNREACHED);
      await rest();
    }
  }

  async function latest(): Promise<CaptureState> {
    const after = last?.contact === 'lost' ? 0 : version;
    const { response, body } = await request(`state?after=${after}`, STATE_PATIENCE_MS);
    const [number, state] = JSON.parse(new TextDecoder().decode(body));
    const isStalled = !state.ending && Number(response.headers.get('age')) >= STALLED_SECONDS;
    const contact = isStalled ? 'stalled' : undefined;
    if (last && number === version && contact === last.contact) return last;
    version = number;
    // The runs that a flight recorder has forgotten are holes, so that no index changes.
    return { ...state, contact, runs: new Array(state.forgottenRuns).concat(state.runs) };
  }

  return {
    async next() {
      for (const known = last; !last || last === known; ) {
        last = await latest().catch(async (cause): Promise<CaptureState> => {
          if (!known) throw cause;
          if (known.contact !== 'lost') return { ...known, contact: 'lost' };
          await rest();
          return known;
        });
      }
      return last;
    },
    async read(run, name, offset, length) {
      const range = `bytes=${offset}-${offset + length - 1}`;
      const path = name.split('/').map(encodeURIComponent).join('/');
      const { body } = await request(`runs/${run}/${path}`, READ_PATIENCE_MS, { range });
      return new Uint8Array(body);
    },
  };
}
