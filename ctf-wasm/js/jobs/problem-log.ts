import type { Problem } from '../api/events.js';

/** A badly damaged trace has a problem every few bytes. */
const KEPT_PER_KIND = 1000;

/** A bounded list of problems, in which each is once however often the trace is read. */
export class ProblemLog {
  readonly problems: Problem[];
  readonly #seen = new Map<string, Set<string>>();

  constructor(initial: readonly Problem[]) {
    this.problems = [...initial];
  }

  add(problem: Problem): void {
    const group = `${problem.severity} ${problem.kind}`;
    const seen = this.#seen.get(group) ?? new Set();
    const key = JSON.stringify([problem.file, problem.offset, problem.message]);
    if (seen.size >= KEPT_PER_KIND || seen.has(key)) return;
    this.#seen.set(group, seen.add(key));
    this.problems.push(problem);
  }
}
