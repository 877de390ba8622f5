// The colours of the canvases.

import { useIsDark } from '../state/theme.js';

export interface Palette {
  readonly page: string;
  readonly line: string;
  readonly band: string;
  readonly text: string;
  readonly quiet: string;
  /** On a span. */
  readonly label: string;
  readonly accent: string;
  readonly selection: string;
  readonly loss: string;
  readonly running: string;
  readonly ready: string;
  readonly waiting: string;
  readonly blocked: string;
  readonly idle: string;
  /** Many short things of different labels. */
  readonly busy: string;
  /** A priority that is not the usual one. */
  readonly raised: string;
  /** What an explanation draws. */
  readonly cause: string;
  readonly veil: string;
  ofEvent(name: string): string;
}

export const FONT = '11px system-ui, sans-serif';

/** An event's name keeps its colour in every trace. Red is kept for losses, and green for running. */
export function hueOf(name: string): number {
  let hash = 2166136261;
  for (let index = 0; index < name.length; index++)
    hash = Math.imul(hash ^ name.charCodeAt(index), 16777619);
  const hue = 50 + ((Math.imul(hash ^ (hash >>> 15), 2246822507) >>> 8) % 250);
  return hue < 130 ? hue : hue + 45;
}

const LIGHT: Palette = {
  page: '#ffffff',
  blocked: '#f0a3a3',
  busy: '#7f93ad',
  raised: '#c9a2f2',
  cause: '#8a1fa8',
  line: '#e6eaef',
  band: '#f4f6f8',
  text: '#1c2128',
  quiet: '#5d6774',
  label: '#10151b',
  accent: '#1a66c9',
  selection: '#1a66c922',
  loss: '#d92632',
  running: '#3fae62',
  ready: '#edb230',
  waiting: '#b9c1cb',
  idle: '#e9edf1',
  veil: '#ffffffa6',
  ofEvent: (name) => `oklch(0.72 0.14 ${hueOf(name)})`,
};

const DARK: Palette = {
  page: '#14171c',
  blocked: '#e39494',
  busy: '#7488a3',
  raised: '#b794e0',
  cause: '#f0a6ff',
  line: '#262c35',
  band: '#1d2229',
  text: '#e1e6ec',
  quiet: '#97a2b0',
  label: '#0c1015',
  accent: '#6aaaff',
  selection: '#6aaaff2b',
  loss: '#ff5c66',
  running: '#4cbf70',
  ready: '#d9a52e',
  waiting: '#4a5461',
  idle: '#232932',
  veil: '#14171ca6',
  ofEvent: (name) => `oklch(0.74 0.125 ${hueOf(name)})`,
};

export function usePalette(): Palette {
  return useIsDark() ? DARK : LIGHT;
}
