// One instance of the WebAssembly module. A trap leaves its stack, its heap and its borrows in
// disorder, so after the first none of its code runs again.

import { messageOf } from '../api/problem.js';
import { bind } from './bind.js';

export type Bindings = ReturnType<typeof bind>;

const FREED_ARGUMENT = 'null pointer passed to rust';

export class Instance {
  readonly bindings: Bindings = bind((exports, module) => {
    this.module = module;
    return Object.fromEntries(
      Object.entries(exports).map(([name, its]) => [
        name,
        typeof its === 'function' ? this.#guarded(its, name.endsWith('_free')) : its,
      ]),
    );
  });
  /** Once it has been compiled. */
  module: WebAssembly.Module | undefined;
  #fault: unknown;

  get hasFailed(): boolean {
    return this.#fault !== undefined;
  }

  /** Throws if it has failed. */
  check(): void {
    if (this.#fault !== undefined) throw faultError(this.#fault);
  }

  #guarded(call: CallableFunction, isCleanUp: boolean) {
    return (...parameters: unknown[]): unknown => {
      if (isCleanUp && this.hasFailed) return undefined;
      this.check();
      try {
        return Reflect.apply(call, undefined, parameters);
      } catch (cause) {
        // Rust returns its own errors, so all but a refused argument has cut its work short.
        // The stack may have no room for a call before that is noted.
        if (cause instanceof TypeError || (cause as Error)?.message === FREED_ARGUMENT) throw cause;
        this.#fault ??= cause;
        // The collector cleans up too, and what is thrown at it ends the process.
        if (isCleanUp) return undefined;
        throw faultError(this.#fault);
      }
    };
  }
}

function faultError(cause: unknown): Error {
  const message =
    `the decoder ran out of memory or met a bug (${messageOf(cause)}); ` +
    'what it had open must be opened again';
  return Object.assign(new WebAssembly.RuntimeError(message), { cause });
}
