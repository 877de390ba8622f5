/** At this size, the queued transfers hold about 100 ms of data while the worker is busy. */
const MILLISECONDS_PER_TRANSFER = 4;
const MEASURED_MILLISECONDS = 10;

/**
 * WebUSB cannot cut a transfer short, and drops what a cancelled one holds. So where a device sends
 * only full packets, a transfer must be no larger than its rate soon fills.
 */
export class TransferSize {
  readonly #packetSize: number;
  #packets = 1;
  #since = performance.now();
  #received = 0;

  constructor(packetSize: number) {
    this.#packetSize = packetSize;
  }

  /** A whole number of packets, or the last one could overflow it. */
  get bytes(): number {
    return this.#packets * this.#packetSize;
  }

  count(bytes: number): void {
    const now = performance.now();
    this.#received += bytes;
    if (now - this.#since < MEASURED_MILLISECONDS) return;
    const wanted = (this.#received / (now - this.#since)) * MILLISECONDS_PER_TRANSFER;
    this.#packets = Math.min(
      Math.ceil(wanted / this.#packetSize) || 1,
      mostPackets(this.#packetSize),
    );
    [this.#since, this.#received] = [now, 0];
  }
}

export function mostPackets(packetSize: number): number {
  return packetSize > 512 ? 128 : 64;
}
