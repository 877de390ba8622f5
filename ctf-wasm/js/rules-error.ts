/** As `src/analyser.rs` writes it. */
export interface RulesMistake {
  /** From 1. */
  readonly line: number;
  readonly message: string;
}

/** A mistake in a file of rules. */
export class RulesError extends SyntaxError {
  override readonly name = 'RulesError';
  /** From 1. */
  readonly line: number;

  constructor({ line, message }: RulesMistake) {
    super(`line ${line}: ${message}`);
    this.line = line;
  }
}
