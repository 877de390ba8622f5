export type InTurn = <Result>(work: () => Promise<Result>) => Promise<Result>;

/** Runs at most `count` pieces of work at once. The others wait, in order. */
export function concurrencyLimit(count: number): InTurn {
  const waiting: (() => void)[] = [];
  let free = count;
  return async (work) => {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else free++;
    }
  };
}
