/** The link has lost bytes at this place. */
export const CUT = Symbol('cut');

/** An open serial port or USB endpoint. */
export interface Link {
  /** Absent if it is not a UART. */
  readonly baud: number | undefined;
  /** Whether the target gets each `send` as one message. */
  readonly keepsMessagesApart: boolean;
  /** It ends after `close`, or when the board is gone. Any other trouble is thrown. */
  read(): AsyncIterable<Uint8Array | typeof CUT>;
  send(bytes: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

export function nameOfError(cause: unknown): string {
  return cause instanceof Error ? cause.name : '';
}

export function delay(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** For a call that may fail or never return, because the board is gone or stuck. */
export async function attempt(work: Promise<unknown>, milliseconds: number): Promise<void> {
  await Promise.race([work.catch(() => undefined), delay(milliseconds)]);
}
