/** As `src/full/selection.rs` writes it. */
interface Mistake {
  readonly message: string;
  readonly column: number;
  readonly length: number;
  readonly suggestion: string | undefined;
}

/** A mistake in a filter. The message has the expression, with a caret under the place. */
export class FilterError extends SyntaxError {
  override readonly name = 'FilterError';
  /** Where the mistake starts, in characters from 1. */
  readonly column: number;
  /** The characters that it covers. */
  readonly length: number;
  /** What may have been meant in their place. */
  readonly suggestion: string | undefined;

  constructor({ message, column, length, suggestion }: Mistake) {
    super(message);
    this.column = column;
    this.length = length;
    this.suggestion = suggestion;
  }
}

/** The bindings throw a mistake as a plain object. */
export function withFilterErrors<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    const isMistake = !(cause instanceof Error) && Object.hasOwn(Object(cause), 'column');
    throw isMistake ? new FilterError(cause as Mistake) : cause;
  }
}
