// Waiting for a read, which may never end.

/** The calls that wait on something that can be closed. */
export class PendingCalls {
  readonly #rejections = new Set<(reason: unknown) => void>();
  #reason: Error | undefined;

  /** Settles as `work` does, or else fails once they are ended. */
  for<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#reason) reject(this.#reason);
      else this.#rejections.add(reject);
      work.then(resolve, reject).then(() => this.#rejections.delete(reject));
    });
  }

  end(reason: Error): void {
    this.#reason = reason;
    for (const reject of this.#rejections) reject(reason);
    this.#rejections.clear();
  }
}

export function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
