// A read that fails says nothing of the trace. It ends the call, and nothing is concluded from it.

import type { Problem } from '../api/events.js';
import { unreadable } from '../api/problem.js';
import { TraceError } from '../api/trace-error.js';

/** A source's answer that there is nothing to read, which asking again would not change. */
export class Unavailable extends Error {}

/** The error codes and names by which Node and browsers say the same. */
const UNAVAILABLE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'EPERM', 'NotFoundError'];

class FailedRead extends TraceError {
  override readonly isFailedRead = true;

  constructor(problem: Problem, cause: unknown) {
    super(problem);
    this.cause = cause;
  }
}

export function failedRead(path: string, cause: unknown): TraceError {
  return new FailedRead(unreadable(path, cause), cause);
}

/** It avoids `instanceof`, since each entry point of the package has its own copy of the class. */
export function isFailedRead(cause: unknown): cause is TraceError {
  return (cause as Partial<TraceError> | undefined)?.isFailedRead === true;
}

export function isUnavailable(cause: unknown): boolean {
  if (cause instanceof Unavailable) return true;
  const { code, name } = Object(cause);
  return UNAVAILABLE.includes(code) || UNAVAILABLE.includes(name);
}

/** The problem to report for a file that is unavailable. A failure that may pass is thrown instead. */
export function leftOut(path: string, cause: unknown, problem = unreadable(path, cause)): Problem {
  if (isUnavailable(cause)) return problem;
  throw isFailedRead(cause) ? cause : new FailedRead(problem, cause);
}
