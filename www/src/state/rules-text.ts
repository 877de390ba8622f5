// Writing rules as TOML.

import type { Plot } from './view.js';

function quoted(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these need escapes
  return /['\u0000-\u001f\u007f]/.test(text)
    ? JSON.stringify(text).replaceAll('\u007f', '\\u007f')
    : `'${text}'`;
}

/** It leaves out the keys that are empty. */
export function ruleText(
  kind: 'span' | 'plot',
  keys: { readonly [key: string]: string | undefined },
): string {
  const lines = Object.entries(keys).flatMap(([key, text]) =>
    text ? `${key} = ${quoted(text)}\n` : [],
  );
  return `[[${kind}]]\n${lines.join('')}`;
}

/** The rules of an analysis that has nothing but this plot. */
export function plotRules(plot: Plot): string {
  return `builtin = false\n${ruleText('plot', { ...plot })}`;
}

export function joinedRules(...texts: readonly string[]): string {
  return texts
    .filter((text) => text.trim())
    .map((text) => `${text.trimEnd()}\n`)
    .join('\n');
}

/** The user's rules and plots, as one file. */
export function allRules(rules: string, plots: readonly Plot[]): string {
  return joinedRules(rules, ...plots.map((plot) => ruleText('plot', { ...plot })));
}
