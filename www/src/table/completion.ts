// What can be typed next in a filter.

import type { FilterField } from 'ctf-wasm/unstable';

const MOST_OFFERED = 50;
const KEYWORDS = ['and', 'or', 'not'];
const TOKEN =
  /"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|[=!<>~]+|&&|\|\||[()]|(?:`[^`]*`?|[^\s=!<>~()"'`&|])+/g;
const COMPARISON = /^([=!]=|[<>]=?|!?~|=)$/;

export interface Completion {
  /** Where the text that an offer replaces starts. It ends at the caret. */
  readonly start: number;
  readonly offers: readonly string[];
}

/** `typed` is the text before the caret. */
export function complete(typed: string, words: readonly FilterField[]): Completion {
  const tokens = [...typed.matchAll(TOKEN)];
  const last = tokens.at(-1);
  const isInWord =
    last && last.index + last[0].length === typed.length && !/^[=!<>~&|()]/.test(last[0]);
  const [begun, start] = isInWord ? [tokens.pop()?.[0] ?? '', last.index] : ['', typed.length];
  const [before = '(', subject] = [tokens.at(-1)?.[0], tokens.at(-2)?.[0]];
  const valuesOf = (path = '') =>
    words.find((word) => [path, path.replace(/^\w+\./, '')].includes(word.path))?.values ?? [];
  const isOperand = ['(', '!', '&&', '||', ...KEYWORDS].includes(before);
  const candidates = COMPARISON.test(before)
    ? valuesOf(subject)
    : isOperand
      ? [...words.map(({ path }) => path), 'not', ...(begun ? valuesOf('name') : [])]
      : [...(COMPARISON.test(subject ?? '') ? [] : ['==', '!=', '<', '>', '~']), 'and', 'or'];
  const bare = (text: string) => text.replace(/^["']|["']$/g, '').toLowerCase();
  const place = (text: string) => bare(text).indexOf(bare(begun));
  const fitting = candidates.filter((text) => place(text) >= 0 && text !== begun);
  const offers = fitting.sort((a, b) => Math.sign(place(a)) - Math.sign(place(b)));
  const isName = (text: string) => isOperand && text.startsWith('"');
  return {
    start,
    offers: offers.slice(0, MOST_OFFERED).map((text) => (isName(text) ? `name == ${text}` : text)),
  };
}
