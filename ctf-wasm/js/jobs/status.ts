import type { Status as Bound } from '../generated/bindings.js';

export type Status = Bound;

/** Why a step of a job ended. */
export const Status: { readonly [Name in keyof typeof Bound]: (typeof Bound)[Name] } = {
  Read: 0,
  Ready: 1,
  Done: 2,
};
