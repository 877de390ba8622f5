/** Node 20.0 and some browsers lack it. Compilers of `using` then take the registered symbol. */
export const DISPOSE: typeof Symbol.dispose =
  Symbol.dispose ?? (Symbol.for('Symbol.dispose') as typeof Symbol.dispose);
