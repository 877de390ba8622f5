import type { WorkOptions } from '../api/events.js';

export interface BackgroundOptions extends WorkOptions {
  /** It is awaited after each read, so that more urgent work can go first. */
  readonly turn?: (() => Promise<unknown>) | undefined;
}
