// Events as rows of a table.

import type { Conditions } from '../jobs/conditions.js';
import type { Work } from '../jobs/work.js';
import { EventSource, type Order } from '../reading/event-source.js';
import { quote, readFieldTexts, readWholeTexts } from './field-text.js';
import type { Row } from './queries.js';

/** The decoder counts in 32 bits. */
const MOST_AT_ONCE = 2 ** 31;

/** Up to `count` of the events that meet the conditions, after the first `skipped` of them. */
export async function readRows(
  work: Work,
  conditions: Conditions & {
    readonly order?: Order | undefined;
    readonly isWhole?: boolean | undefined;
  },
  count: number,
  skipped = 0,
): Promise<Row[]> {
  const { order = 'time', isWhole, ...rest } = conditions;
  const readScope = isWhole ? readWholeTexts : readFieldTexts;
  const source = new EventSource(work.quietly, order, rest, readScope, true);
  const rows: Row[] = [];
  try {
    await source.skip(skipped);
    while (rows.length < count) {
      const events = await source.read(Math.min(count - rows.length, MOST_AT_ONCE));
      if (!events) break;
      const marks = source.marks();
      for (const [index, event] of events.entries()) {
        const message = event.message === undefined ? {} : { message: quote(event.message) };
        rows.push({ ...event, ...message, mark: marks[index] as string });
      }
    }
    return rows;
  } finally {
    source.close();
  }
}
