// The page gives a helper the source and a port. Through that come orders, and results go back.

export const HELPER_WORKER = 'helper';

export interface FromHelper {
  readonly id: number;
  /** It is empty if the order could not be carried out. */
  readonly result: Uint8Array;
}
