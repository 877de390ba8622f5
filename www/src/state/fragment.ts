// The view in the address's fragment, so that it can be reloaded and sent to someone.

import { digestOf } from './digest.js';
import { type Plot, type Range, TABS, TIME_MODES, type Timing, type View } from './view.js';

/** How one part of the view is written. `read` gives nothing for what it cannot use. */
interface Codec<Value> {
  readonly key: string;
  write(value: Value): string[];
  read(texts: readonly string[]): Value | undefined;
}

const text = (key: string): Codec<string> => ({
  key,
  write: (value) => [value],
  read: ([its]) => its,
});

const list = (key: string): Codec<readonly string[]> => ({
  key,
  write: (all) => [...all],
  read: (all) => all,
});

function choice<Value extends string>(key: string, values: readonly Value[]): Codec<Value> {
  return { key, write: (value) => [value], read: ([its]) => values.find((value) => value === its) };
}

function range(key: string): Codec<Range | undefined> {
  return {
    key,
    write: (its) => (its ? [`${Math.round(its.begin)}_${Math.round(its.end)}`] : []),
    read([its = '']) {
      const [begin = NaN, end = NaN] = its.split('_').map(Number);
      return Number.isFinite(end - begin) && begin <= end ? { begin, end } : undefined;
    },
  };
}

function readPlot(json: string): Plot[] {
  try {
    const { name, when, field, split } = JSON.parse(json);
    const isPlot = [name, when, field ?? '', split ?? ''].every((part) => typeof part === 'string');
    return isPlot ? [{ name, when, field: field ?? undefined, split: split ?? undefined }] : [];
  } catch {
    return [];
  }
}

function readTiming(json: string): Timing | undefined {
  try {
    const { anchor, shifts, align }: Timing = JSON.parse(json);
    return {
      anchor: anchor === true,
      shifts: shifts.map(({ trace, offset, driftPpm }) => ({
        trace: String(trace),
        offset: String(offset),
        driftPpm: Number(driftPpm),
      })),
      align: align.map(String),
    };
  } catch {
    return undefined;
  }
}

type LinkedPart = Exclude<keyof View, 'typed' | 'cursor'>;

const CODECS: { readonly [Part in LinkedPart]: Codec<View[Part]> } = {
  window: range('view'),
  selection: range('select'),
  linkedCursor: {
    key: 'cursor',
    write: (mark) => (mark ? [mark] : []),
    read: ([mark = '']) => (/^-?\d{1,39}(:\d{1,19}){3}$/.test(mark) ? mark : undefined),
  },
  filter: text('filter'),
  isHiding: {
    key: 'rows',
    write: (is) => [is ? 'matching' : 'all'],
    read: ([its]) => its !== 'all',
  },
  timeMode: choice('time', TIME_MODES),
  tab: choice('tab', TABS),
  columns: list('column'),
  plots: {
    key: 'plot',
    write: (all) => all.map((plot) => JSON.stringify(plot)),
    read: (all) => all.flatMap(readPlot),
  },
  rules: text('rules'),
  assertions: text('assert'),
  timing: {
    key: 'clocks',
    write: (timing) => (timing ? [JSON.stringify(timing)] : []),
    read: ([json = '']) => readTiming(json),
  },
  folded: list('fold'),
  unfolded: list('unfold'),
  hidden: list('hide'),
  pinned: list('pin'),
  laneSearch: text('lanes'),
  isFollowing: { key: 'paused', write: (is) => (is ? [] : ['yes']), read: () => false },
  trailNs: {
    key: 'trail',
    write: (length) => (length === undefined ? [] : [String(Math.round(length))]),
    read: ([its]) => (Number(its) > 0 ? Number(its) : undefined),
  },
  run: {
    key: 'run',
    write: (index) => (index === undefined ? [] : [String(index + 1)]),
    read: ([its = '']) => (/^[1-9]\d{0,8}$/.test(its) ? Number(its) - 1 : undefined),
  },
};

const PARTS = Object.entries(CODECS) as [LinkedPart, Codec<View[LinkedPart]>][];
/** These say which trace it is. */
const SOURCE_KEYS = ['url', 'metadata', 'sample'];

export function fragmentOf(address: string): URLSearchParams {
  // The address of a trace may well have a plus sign in it.
  return new URLSearchParams(new URL(address).hash.slice(1).replaceAll('+', '%2B'));
}

/** What an address goes by, to tell whether its view is of this trace. */
export interface TraceIdentity {
  readonly name: string;
  /** A digest of its files. */
  readonly content: string | undefined;
  /** Those that came with it. */
  readonly rules: string | undefined;
}

/** What the fragment says of the view. If it is of another trace, that is nothing. */
export function viewIn(
  fragment: URLSearchParams,
  { name, content, rules }: TraceIdentity,
): Partial<View> {
  const allows = (key: string, value: string | undefined) => (fragment.get(key) ?? value) === value;
  if (!allows('trace', name) || !allows('content', content)) return {};
  // Edits of other rules than the trace now comes with are out of date.
  const hasOldEdits = rules !== undefined && !allows('edits', digestOf([rules]));
  const given = PARTS.filter(
    ([part, { key }]) => fragment.has(key) && !(part === 'rules' && hasOldEdits),
  );
  const parts = given.map(([part, { key, read }]) => [part, read(fragment.getAll(key))]);
  return Object.fromEntries(parts.filter(([, value]) => value !== undefined));
}

export function sourceIn(fragment: URLSearchParams): [string, string][] {
  return [...fragment].filter(([key]) => SOURCE_KEYS.includes(key));
}

/** It leaves out what is as in `fresh`. */
export function fragmentText(
  source: readonly [string, string][],
  { name, content }: TraceIdentity,
  view: View,
  fresh: View,
): string {
  const changed = PARTS.flatMap(([part, { key, write }]) => {
    const texts = write(view[part]);
    const isFresh = JSON.stringify(texts) === JSON.stringify(write(fresh[part]));
    return isFresh ? [] : texts.map((its): [string, string] => [key, its]);
  });
  const trace: [string, string][] = [];
  if (source.length === 0 && changed.length > 0) {
    trace.push(['trace', name]);
    if (content) trace.push(['content', content]);
  }
  if (view.rules !== fresh.rules) trace.push(['edits', digestOf([fresh.rules])]);
  const encode = (its: string) =>
    encodeURIComponent(its.toWellFormed()).replace(/%3A|%2F/g, decodeURIComponent);
  const pairs = [...source, ...trace, ...changed].map(([key, its]) =>
    its ? `${key}=${encode(its)}` : key,
  );
  return pairs.join('&');
}
