// Events by their numbers.

import type { TraceEvent } from '../api/events.js';
import { concurrencyLimit } from '../async/turns.js';
import type { Work } from '../jobs/work.js';
import { SteppingCursor } from './cursor.js';
import { markOfNumber } from './event-source.js';

/** Stepping over this many events costs about as much as a seek. */
const MOST_STEPS = 2000;

/** It keeps a cursor where it was last asked, so a neighbouring number takes no seek. */
export class NumberedEvents {
  /** Outlasts any one call, so it has no signal. */
  readonly #lasting: Work;
  readonly #inTurn = concurrencyLimit(1);
  #kept: { readonly cursor: SteppingCursor; position: number } | undefined;

  constructor(lasting: Work) {
    this.#lasting = lasting;
  }

  async at(number: number, work: Work): Promise<TraceEvent | undefined> {
    const isNear = () => Math.abs(number - (this.#kept?.position ?? Infinity)) <= MOST_STEPS;
    if (!Number.isSafeInteger(number)) await markOfNumber(work, number);
    // Only the steps take turns, so a call that is aborted amid a long seek holds up no other.
    for (let mark: string | undefined; ; mark = await markOfNumber(work, number)) {
      const found = this.#inTurn(async () => {
        if (mark !== undefined) this.#restart(mark, number);
        return isNear() ? { event: await this.#stepTo(number) } : undefined;
      });
      const outcome = await work.wait(found);
      if (outcome) return outcome.event;
    }
  }

  #restart(mark: string, position: number): void {
    this.#kept?.cursor.close();
    this.#kept = { cursor: new SteppingCursor(this.#lasting, {}, mark), position };
  }

  async #stepTo(number: number): Promise<TraceEvent | undefined> {
    const kept = this.#kept;
    // It is given up unless the event is found, since past the end its position is not known.
    this.#kept = undefined;
    let event: TraceEvent | undefined;
    try {
      const step = kept && number < kept.position ? -1 : 1;
      for (let isThere = false; kept && !isThere; kept.position += step) {
        isThere = kept.position === (step > 0 ? number : number + 1);
        event = undefined;
        event = await (step > 0 ? kept.cursor.next() : kept.cursor.previous());
        if (!event) break;
      }
      return event;
    } finally {
      if (event) this.#kept = kept;
      else kept?.cursor.close();
    }
  }
}
