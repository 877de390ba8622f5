import type { Decoder } from './decoder.js';
import { Status } from './generated/bindings.js';
import type { Totals } from './queries.js';

/** Reads the streams one after another, and gives the totals after each read. */
export async function* count(decoder: Decoder): AsyncIterableIterator<Totals> {
  const census = decoder.start((traces) => traces.census());
  try {
    for (;;) {
      const isComplete = census.step() === Status.Done;
      yield { ...census.findings(), progress: isComplete ? 1 : census.progress(), isComplete };
      if (isComplete) return;
      await decoder.feed(census);
      decoder.assertOpen();
    }
  } finally {
    decoder.stop(census);
  }
}
