// Putting the clocks of several traces on one axis.

/** They are applied in this order. */
export interface ClockOptions {
  /** Sets each capture of `hw-bridge` on the host's clock. */
  readonly anchor?: boolean | undefined;
  readonly shifts?: readonly Shift[] | undefined;
  /** Fits offset and drift to these spans of `rules`, which last from a send to its receipt. */
  readonly align?: readonly string[] | undefined;
  /** The text of a file of rules. */
  readonly rules?: string | undefined;
}

/** A known error of some clocks. */
export interface Shift {
  /** Keeps it to the traces in this folder. Leading parts of the path can be left out. */
  readonly trace?: string | undefined;
  /** What is added to their times: nanoseconds, or text such as `'-1.5ms'`. */
  readonly offset?: bigint | number | string | undefined;
  /** How much too fast they run from their first event on, in parts per million. */
  readonly driftPpm?: number | undefined;
}

export interface Alignment {
  /** The clocks that `anchor` and `align` have fitted. */
  readonly placements: readonly Placement[];
  /** What they could not do. */
  readonly warnings: readonly string[];
  /** If some clocks still have nothing to do with each other, a sentence that says so. */
  readonly unrelated: string | undefined;
  /** A sentence for each capture whose clock may have wrapped more or less often than was counted. */
  readonly hiddenWraps: readonly string[];
}

/** A `Shift` with its offset and its drift has the same effect. */
export interface Placement {
  readonly trace: string;
  /** By arrival times, or by messages that it only sent, only received, or both. */
  readonly method: 'arrivals' | 'sent' | 'received' | 'exchanged';
  /** The number of arrivals or messages. */
  readonly samples: number;
  readonly offsetNs: bigint;
  /** It is zero unless it stands out from the delays. */
  readonly driftPpm: number;
  /** If `exchanged`, how far it can be off. Otherwise the median delay less the least, if known. */
  readonly uncertaintyNs: number | undefined;
  /** All this as a sentence. */
  readonly text: string;
}
