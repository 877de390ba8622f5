/** With no transfer queued, the host does not poll and the device's buffer overruns. */
export const LARGE_TRANSFERS = 32;
/** Of one packet each. At the highest rate that has them, they too hold 100 ms of data. */
export const SINGLE_TRANSFERS = 256;
/** At this size, the queued transfers hold about 100 ms of data while the worker is busy. */
const MILLISECONDS_PER_TRANSFER = 4;
const SHORTEST_MEASURE_MS = 10;
const LONGEST_MEASURE_MS = 100;

/**
 * WebUSB cannot cut a transfer short, and drops what one holds at an unplug or a stop. So each takes
 * one packet for as long as the browser keeps up with that, and else no more than the rate soon fills.
 */
export class TransferSize {
  readonly #packetSize: number;
  #packets = 1;
  #since: number;
  #received = 0;

  constructor(packetSize: number, now: number) {
    this.#packetSize = packetSize;
    this.#since = now;
  }

  /** A whole number of packets, or the last one could overflow it. */
  get bytes(): number {
    return this.#packets * this.#packetSize;
  }

  /** The number of transfers to keep queued. */
  get queued(): number {
    return this.#packets === 1 ? SINGLE_TRANSFERS : LARGE_TRANSFERS;
  }

  count(bytes: number, now: number): void {
    this.#received += bytes;
    const [packets, elapsed] = [this.#received / this.#packetSize, now - this.#since];
    const isFast = packets >= SINGLE_TRANSFERS;
    if (elapsed < (isFast ? SHORTEST_MEASURE_MS : LONGEST_MEASURE_MS)) return;
    const wanted = isFast ? Math.ceil((packets / elapsed) * MILLISECONDS_PER_TRANSFER) : 1;
    this.#packets = Math.min(wanted, mostPackets(this.#packetSize));
    [this.#since, this.#received] = [now, 0];
  }
}

export function mostPackets(packetSize: number): number {
  return packetSize > 512 ? 128 : 64;
}
