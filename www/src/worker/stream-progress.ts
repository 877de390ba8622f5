// How far each stream of a growing trace has come. The trace is whole up to the slowest of them.

import type { Queries, StreamReach } from 'ctf-wasm/unstable';
import type { Coverage, Reach, Status } from '../protocol.js';

/** A stream that has not gone on for this long is said to be silent. */
const SILENCE_MS = 3000;

interface TimedReach extends StreamReach {
  /** When it was first seen to have come so far. */
  readonly since: number;
}

export class StreamProgress {
  readonly #queries: Queries;
  readonly #tell: (status: Status) => void;
  #streams: readonly TimedReach[] = [];
  #reach: Reach = { isWhole: false, untilNs: undefined, silent: [], waitsForSilent: true };

  constructor(queries: Queries, tell: (status: Status) => void) {
    this.#queries = queries;
    this.#tell = tell;
  }

  get reach(): Reach {
    return this.#reach;
  }

  /** Call it whenever the index is complete, whether the trace has grown or not. */
  look(isWhole: boolean): void {
    const known = new Map(this.#streams.map((stream) => [stream.name, stream]));
    this.#streams = this.#queries.reaches().map((stream) => {
      const earlier = known.get(stream.name);
      return earlier?.reachedNs === stream.reachedNs
        ? earlier
        : { ...stream, since: performance.now() };
    });
    this.#update(isWhole, this.#reach.waitsForSilent);
  }

  setWaitsForSilent(waits: boolean): void {
    this.#update(this.#reach.isWhole, waits);
  }

  coverageAt(untilNs: bigint | undefined): Coverage {
    const isBehind = ({ reachedNs }: StreamReach) => untilNs !== undefined && reachedNs < untilNs;
    return { untilNs, behind: this.#streams.filter(isBehind) };
  }

  #update(isWhole: boolean, waitsForSilent: boolean): void {
    const streams = this.#streams.toSorted((a, b) => Number(a.reachedNs - b.reachedNs));
    const [top, now] = [streams.at(-1)?.reachedNs, performance.now()];
    const isSilent = ({ reachedNs, since }: TimedReach) =>
      reachedNs !== top && now - since >= SILENCE_MS;
    const slowest = streams.find((stream) => waitsForSilent || !isSilent(stream));
    // Among several, the slowest may yet add to its last nanosecond.
    const untilNs = slowest && slowest.reachedNs - (streams.length > 1 ? 1n : 0n);
    const silent = isWhole ? [] : streams.filter(isSilent);
    this.#reach = { isWhole, untilNs, silent, waitsForSilent };
    this.#tell({ reach: this.#reach });
  }
}
