// The events that a filter takes, by their numbers.

import type { WorkOptions } from '../api/events.js';
import type { Matcher } from '../generated/bindings.js';
import { countEvents } from '../reading/counts.js';
import { PendingJob, type StartWork } from './pending-job.js';
import type { Matches, Row } from './queries.js';
import { readRows } from './rows.js';

type Segment = [number: number, from: string, until: string] | undefined;

export class FoundMatches extends PendingJob<Matcher> implements Matches {
  readonly #filter: string;

  constructor(startWork: StartWork, filter: string) {
    super(startWork, (traces) => traces.matcher(filter));
    this.#filter = filter;
  }

  get count(): number {
    return this.job.count();
  }

  async rows(first: number, end: number, options: WorkOptions = {}): Promise<Row[]> {
    await this.advanceUntil(() => this.count > first, options);
    const [work, filter, last] = [this.startWork(options), this.#filter, Math.min(end, this.count)];
    const rows: Row[] = [];
    for (let next = first; next < last; next = first + rows.length) {
      const [number, from, until]: NonNullable<Segment> = this.job.segmentOf(next);
      const more = await readRows(work, { filter, from, until }, last - next, next - number);
      // The file may have changed.
      if (more.length === 0) break;
      rows.push(...more);
    }
    return rows;
  }

  async countBefore(mark: string, options: WorkOptions = {}): Promise<number> {
    await this.advanceUntil(() => this.job.segmentAfter(mark) !== undefined, options);
    const segment: Segment = this.job.segmentAfter(mark);
    if (!segment) return this.count;
    const [number, from] = segment;
    const work = this.startWork(options).quietly;
    return number + (await countEvents(work, { filter: this.#filter, from, until: mark })).events;
  }
}
