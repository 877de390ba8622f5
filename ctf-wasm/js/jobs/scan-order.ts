/** A stretch of a stream that a helper is to scan, as `src/full/helpers.rs` writes it. */
export interface ScanOrder {
  readonly id: number;
  readonly stream: number;
  /** Each takes the bytes from `start` up to `bytesEnd`, or up to the end of the file. */
  readonly parts: readonly { readonly start: number; readonly bytesEnd: number }[];
}

/** Has an order carried out. If it rejects or gives no bytes, the index reads that stretch itself. */
export type OrderScan = (order: ScanOrder) => Promise<Uint8Array>;
