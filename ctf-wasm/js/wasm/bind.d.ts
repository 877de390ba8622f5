// `build.mjs` makes this of the generated bindings, which by themselves serve only one instance.

/** Gives bindings of their own, which call an instance through what `adopt` makes of its exports. */
export function bind(
  adopt: (exports: WebAssembly.Exports, module: WebAssembly.Module) => WebAssembly.Exports,
): typeof import('../generated/bindings.js');
