// Reads that fail at random, but the same for the same seed.

/** Gives numbers from 0 to 1. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** The files as readers. While `rate` is above 0, that share of the reads fails in some way. */
export function flaky(files, seed) {
  const [random, link] = [seeded(seed), { rate: 0, failures: 0 }];
  const failings = [
    () => Promise.reject(new Error('the cable is out')),
    () => {
      throw new Error('the cable is out');
    },
    (bytes) => bytes.subarray(0, Math.floor(bytes.length * random())),
    () => undefined,
  ];
  const readerOf = (whole) => ({
    size: whole.length,
    read(offset, length) {
      const bytes = whole.subarray(offset, offset + length);
      if (length === 0 || random() >= link.rate) return bytes;
      link.failures++;
      return failings[Math.floor(random() * failings.length)](bytes);
    },
  });
  const readers = Object.entries(files).map(([name, its]) => [name, readerOf(Buffer.from(its))]);
  return Object.assign(link, { source: Object.fromEntries(readers) });
}
