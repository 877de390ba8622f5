import type { Problem, ProblemOptions } from './events.js';
import { placeOf } from './problem.js';

/** No trace could be opened, a read failed, or `strict` reading met an error. It tells of the first. */
export class TraceError extends Error {
  override readonly name = 'TraceError';
  readonly file: string;
  /** In a stream, the byte offset. */
  readonly offset: number | undefined;
  readonly line: number | undefined;
  readonly column: number | undefined;
  /** All that was found wrong. */
  readonly problems: readonly Problem[];
  /** Whether the source did not give its bytes. The trace may be sound, and the call can be made again. */
  readonly isFailedRead: boolean = false;

  constructor(error: Problem, problems: readonly Problem[] = [error]) {
    const headline = [placeOf(error), error.message].filter(Boolean).join(': ');
    super(error.excerpt ? `${headline}\n${error.excerpt}` : headline);
    this.file = error.file;
    this.offset = error.offset;
    this.line = error.line;
    this.column = error.column;
    this.problems = problems;
  }
}

export function reportTo({ onProblem, strict }: ProblemOptions, problem: Problem): void {
  onProblem?.(problem);
  if (strict && problem.severity === 'error') throw new TraceError(problem);
}
