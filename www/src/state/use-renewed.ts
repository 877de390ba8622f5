import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { type Answered, type Ask, useAnswer } from './use-answer.js';

const SHORTEST_REST_MS = 1000;
/** The worker rests this many times as long as an answer took, so a long capture stays usable. */
const REST_FACTOR = 4;

interface Memory {
  news: string;
  restsUntil: number;
  /** The last question that was answered, and what went wrong with that. */
  answered?: { readonly question: object; readonly error: string | undefined };
}

/**
 * As `useAnswer`, and it also asks again when `news` changes. While the trace `isGrowing`, news
 * waits for the answer that is out and then for a rest, and the last answer stays fresh meanwhile.
 */
export function useRenewed<Value>(
  ask: Ask<Value> | undefined,
  inputs: readonly unknown[],
  news: readonly (bigint | boolean | number | undefined)[],
  isGrowing: boolean,
): Answered<Value> {
  const latest = news.join();
  const question = useMemo(() => ({}), [...inputs, isGrowing]);
  const memory = useRef<Memory>({ news: latest, restsUntil: 0 }).current;
  const [round, setRound] = useState(0);
  const timed: Ask<Value> | undefined =
    ask &&
    (async (...given) => {
      const started = performance.now();
      memory.news = latest;
      try {
        return await ask(...given);
      } finally {
        const now = performance.now();
        memory.restsUntil = now + Math.max(SHORTEST_REST_MS, REST_FACTOR * (now - started));
      }
    });
  const { value, isFresh, error } = useAnswer(timed, [question, isGrowing ? round : latest]);
  if (isFresh) memory.answered = { question, error };

  const isDue = isGrowing && isFresh && memory.news !== latest;
  useLayoutEffect(() => {
    if (!isDue) return undefined;
    const timer = setTimeout(setRound, memory.restsUntil - performance.now(), round + 1);
    return () => clearTimeout(timer);
  }, [isDue, round]);

  if (!isGrowing || memory.answered?.question !== question) return { value, isFresh, error };
  return { value, isFresh: true, error: memory.answered.error };
}
