import type { WorkOptions } from '../api/events.js';

/** Work that goes on only while someone advances it. */
export interface Pending {
  readonly isFinished: boolean;
  /** From 0 to 1. */
  readonly progress: number;
  /** Whether the trace has gained streams or classes since it began. It then cannot go on. */
  readonly isOutdated: boolean;
  /** Whether it has met an event that belongs before others that it had passed. */
  readonly isDisordered: boolean;
  /** If it is finished, takes on what has settled since. Says whether there was any. */
  follow(): boolean;
  advance(milliseconds?: number, options?: WorkOptions): Promise<void>;
  close(): void;
}
