// Writing rules as TOML.

import type { Plot, View } from './view.js';

/** What lies between semicolons that are not in quotes. */
const ASSERTION = /(?:"[^"]*"|'[^']*'|[^;])+/g;

function quoted(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these need escapes
  return /['\u0000-\u001f\u007f]/.test(text)
    ? JSON.stringify(text).replaceAll('\u007f', '\\u007f')
    : `'${text}'`;
}

/** It leaves out the keys that are empty. */
export function ruleText(
  kind: 'span' | 'plot' | 'assert',
  keys: { readonly [key: string]: string | undefined },
): string {
  const lines = Object.entries(keys).flatMap(([key, text]) =>
    text ? `${key} = ${quoted(text)}\n` : [],
  );
  return `[[${kind}]]\n${lines.join('')}`;
}

export function plotText({ name, when, field, split }: Plot): string {
  return ruleText('plot', { name, when, field, split });
}

export function assertionText(that: string): string {
  return ruleText('assert', { that });
}

export function assertionsIn(text: string): string[] {
  return (text.match(ASSERTION) ?? []).map((its) => its.trim()).filter(Boolean);
}

/** The rules of an analysis that has nothing but this plot. */
export function plotRules(plot: Plot): string {
  return `builtin = false\n${plotText(plot)}`;
}

export function joinedRules(...texts: readonly string[]): string {
  return texts
    .filter((text) => text.trim())
    .map((text) => `${text.trimEnd()}\n`)
    .join('\n');
}

export function hasRule(rules: string, rule: string): boolean {
  return rules.replaceAll('\r', '').includes(rule.trimEnd());
}

/** The user's rules, plots and assertions, as one file. */
export function allRules({
  rules,
  plots,
  assertions,
}: Pick<View, 'rules' | 'plots' | 'assertions'>): string {
  const more = [...plots.map(plotText), ...assertionsIn(assertions).map(assertionText)];
  return joinedRules(rules, ...more.filter((text) => !hasRule(rules, text)));
}
