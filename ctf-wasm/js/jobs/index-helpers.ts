// Other workers, with the same traces open, scan what lies ahead of the index.

import type { SourceFile } from '../files/files.js';
import { joined } from '../files/joined.js';
import { StreamReader } from '../files/stream-reader.js';
import type { Decoder } from './decoder.js';
import type { OrderScan, ScanOrder } from './scan-order.js';

export class IndexHelpers {
  readonly #decoder: Decoder;
  readonly #scan: OrderScan;
  readonly #underWay = new Map<number, Promise<void>>();

  constructor(decoder: Decoder, scan: OrderScan) {
    this.#decoder = decoder;
    this.#scan = scan;
  }

  /** After a step of the index: gives out its orders, and waits for the one that it needs. */
  async serve(): Promise<void> {
    const traces = this.#decoder.assertOpen();
    const orders: ScanOrder[] = traces.takeOrders();
    for (const order of orders) this.#underWay.set(order.id, this.#carryOut(order));
    await this.#underWay.get(traces.awaitedOrder() ?? -1);
  }

  async #carryOut(order: ScanOrder): Promise<void> {
    const result = await this.#scan(order).catch(() => new Uint8Array());
    this.#underWay.delete(order.id);
    if (this.#decoder.isOpen) this.#decoder.assertOpen().deliver(order.id, result);
  }
}

/** In a helper. */
export async function scanOrder(decoder: Decoder, order: ScanOrder): Promise<Uint8Array> {
  const file = decoder.files[decoder.contents.streams[order.stream]?.file ?? -1] as SourceFile;
  // A stream reads on to the end of its file.
  const size = Math.min(order.parts.at(-1)?.bytesEnd ?? 0, file.size);
  const [stretch, reader, results] = [{ ...file, size }, new StreamReader(), [] as Uint8Array[]];
  try {
    for (const part of order.parts) {
      const bytes = await reader.read(
        stretch,
        part.start,
        Math.min(part.bytesEnd, size) - part.start,
      );
      results.push(decoder.assertOpen().scan(order.stream, part, bytes));
    }
    return joined(results);
  } finally {
    reader.close();
  }
}
