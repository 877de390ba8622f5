// The cursor in a link. There its stream is numbered by name, whatever order equal times come in.

import type { Mark } from 'ctf-wasm/unstable';

function renumbered(mark: Mark, number: (stream: number) => number | undefined): Mark {
  const [time, stream, ...rest] = mark.split(':');
  return [time, number(Number(stream)) ?? stream, ...rest].join(':');
}

/** `byName` has the index of each stream, in the order of their names. */
export function cursorOfLink(linked: Mark, byName: readonly number[]): Mark {
  return renumbered(linked, (place) => byName[place]);
}

export function cursorForLink(mark: Mark, byName: readonly number[]): Mark {
  return renumbered(mark, (stream) =>
    byName.includes(stream) ? byName.indexOf(stream) : undefined,
  );
}
