import type { Problem } from './api.js';
import { placeOf } from './problem.js';

/** No trace could be opened. The message tells of the first error. */
export class TraceError extends Error {
  override readonly name = 'TraceError';
  readonly file: string;
  readonly line: number | undefined;
  readonly column: number | undefined;
  /** All that was found wrong. */
  readonly problems: readonly Problem[];

  constructor(error: Problem, problems: readonly Problem[] = [error]) {
    const headline = [placeOf(error), error.message].filter(Boolean).join(': ');
    super(error.excerpt ? `${headline}\n${error.excerpt}` : headline);
    this.file = error.file;
    this.line = error.line;
    this.column = error.column;
    this.problems = problems;
  }
}
