// The colours of labels.

/** Neighbours in this list are far apart. Red is kept for losses, and green for running. */
const COLOURS = [
  '0.72 0.14 255',
  '0.79 0.15 62',
  '0.79 0.12 195',
  '0.72 0.17 325',
  '0.89 0.16 105',
  '0.66 0.15 292',
  '0.87 0.06 240',
  '0.68 0.08 65',
  '0.87 0.08 345',
  '0.65 0.09 205',
].map((its) => `oklch(${its})`);

/** Labels get their colours in the order in which they are first drawn, and then keep them. */
export class Colours {
  readonly #places = new Map<string, number>();

  /** It is never `beside`, the colour of another label that is drawn next to it. */
  of(label: string, beside?: string): string {
    const place = this.#places.get(label) ?? this.#places.size;
    this.#places.set(label, place);
    const at = (its: number) => COLOURS[its % COLOURS.length] as string;
    return at(place) === beside ? at(place + 3) : at(place);
  }
}
