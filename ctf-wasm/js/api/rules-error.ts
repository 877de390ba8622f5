/** As `src/full/analyser.rs` writes it. */
export interface RulesMistake {
  /** From 1. */
  readonly line: number;
  readonly column: number;
  readonly message: string;
}

/** A mistake in a file of rules. */
export class RulesError extends SyntaxError {
  override readonly name = 'RulesError';
  /** From 1. */
  readonly line: number;
  /** In characters, from 1. */
  readonly column: number;

  constructor({ line, column, message }: RulesMistake) {
    super(`line ${line}: ${message}`);
    this.line = line;
    this.column = column;
  }
}

/** The bindings throw a mistake in rules as a plain object. */
export function withRulesErrors<Result>(start: () => Result): Result {
  try {
    return start();
  } catch (cause) {
    throw cause instanceof Error ? cause : new RulesError(cause as RulesMistake);
  }
}
