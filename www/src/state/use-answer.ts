import { messageOf } from 'ctf-wasm/unstable';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

/** A question that is out of date gets this long to finish, so that dragging shows something. */
const PATIENCE_MS = 120;

export type Ask<Value> = (
  signal: AbortSignal,
  showMeanwhile: (value: Value) => void,
) => Promise<Value>;

export interface Answered<Value> {
  /** The latest there is, which may be the answer to an earlier question. */
  readonly value: Value | undefined;
  readonly isFresh: boolean;
  readonly error: string | undefined;
}

interface Outcome<Value> {
  readonly value?: Value | undefined;
  readonly error?: string;
  readonly answers?: Ask<Value>;
}

/** A retry for each question whose last try failed. */
const retries = new Set<() => void>();

export function askFailedAgain(): void {
  for (const retry of retries) retry();
}

/** Asks again whenever `inputs` change. One question is out at a time, and only the latest waits. */
export function useAnswer<Value>(
  ask: Ask<Value> | undefined,
  inputs: readonly unknown[],
): Answered<Value> {
  const [tries, setTries] = useState(0);
  const wanted = useMemo(() => ask, [...inputs, tries]);
  const [outcome, setOutcome] = useState<Outcome<Value>>({});
  const line = useRef<{
    wanted?: Ask<Value> | undefined;
    out?: { aborter: AbortController; since: number };
  }>({}).current;

  async function pump(): Promise<void> {
    for (let asked: Ask<Value> | undefined; line.wanted && line.wanted !== asked; ) {
      const [answers, aborter] = [line.wanted, new AbortController()];
      [asked, line.out] = [answers, { aborter, since: performance.now() }];
      try {
        setOutcome({
          answers,
          value: await answers(aborter.signal, (value) => setOutcome({ value })),
        });
      } catch (cause) {
        if (!aborter.signal.aborted)
          setOutcome(({ value }) => ({ answers, value, error: messageOf(cause) }));
      }
    }
    delete line.out;
  }

  useLayoutEffect(() => {
    line.wanted = wanted;
    if (!line.out) void pump();
    return () => {
      const { out } = line;
      line.wanted = undefined;
      if (out) setTimeout(() => out.aborter.abort(), out.since + PATIENCE_MS - performance.now());
    };
  }, [wanted]);

  useLayoutEffect(() => {
    if (outcome.error === undefined) return undefined;
    const retry = () => setTries((old) => old + 1);
    retries.add(retry);
    return () => void retries.delete(retry);
  }, [outcome]);

  const isFresh = wanted !== undefined && outcome.answers === wanted;
  return { value: outcome.value, isFresh, error: isFresh ? outcome.error : undefined };
}
