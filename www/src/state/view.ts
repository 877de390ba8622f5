// All that the user has chosen about how a trace is shown.

import type { Mark } from 'ctf-wasm/unstable';

/** Nanoseconds from the first event. */
export interface Range {
  readonly begin: number;
  readonly end: number;
}

/** The time between the two markers. */
export interface Selection extends Range {
  /** Where each was put by its key. The first may be the later. */
  readonly markers?: readonly (number | undefined)[];
}

/** The parts of the view that are typed, and then applied. */
export const DRAFTED = ['filter', 'rules', 'assertions'] as const;

export const TIME_MODES = ['relative', 'absolute', 'cycles'] as const;
export type TimeMode = (typeof TIME_MODES)[number];

export const TABS = [
  'events',
  'statistics',
  'problems',
  'metadata',
  'rules',
  'findings',
  'flames',
  'compare',
] as const;
export type Tab = (typeof TABS)[number];

/** As a `[[plot]]` of a file of rules. */
export interface Plot {
  readonly name: string;
  readonly when: string;
  readonly field?: string | undefined;
  readonly split?: string | undefined;
}

/** How to move the clocks, as its form has it. */
export interface Timing {
  readonly anchor: boolean;
  readonly shifts: readonly { trace: string; offset: string; driftPpm: number }[];
  /** Spans of the rules. */
  readonly align: readonly string[];
}

export type SpanForm = Readonly<Record<'name' | 'begin' | 'end' | 'match' | 'lane', string>>;

export interface View {
  /** What the timeline shows. With none, it is the whole trace. */
  readonly window: Range | undefined;
  readonly selection: Selection | undefined;
  readonly cursor: Mark | undefined;
  /** The cursor as a link has it, until it is moved. */
  readonly linkedCursor: Mark | undefined;
  readonly filter: string;
  /** Whether the table leaves out the events that the filter does not take. */
  readonly isHiding: boolean;
  readonly timeMode: TimeMode;
  readonly tab: Tab;
  /** The keys of the columns in `table/columns.ts`. */
  readonly columns: readonly string[];
  readonly plots: readonly Plot[];
  readonly rules: string;
  /** With `;` between them. */
  readonly assertions: string;
  /** The trace is opened again whenever this is another object. */
  readonly timing: Timing | undefined;
  /** The titles of the groups that are folded. */
  readonly folded: readonly string[];
  /** The titles of the groups and the keys of the lanes that are shown whole, however tall. */
  readonly unfolded: readonly string[];
  /** The keys of the lanes that are hidden, and of those that stay at the top. */
  readonly hidden: readonly string[];
  readonly pinned: readonly string[];
  /** Only lanes whose titles have this are shown. */
  readonly laneSearch: string;
  /** Whether a live capture's newest events are kept in view, in place of `window`. */
  readonly isFollowing: boolean;
  /** How far back the timeline then reaches. With none, that goes by the rate of events. */
  readonly trailNs: number | undefined;
  /** The index of the run of a capture that is not followed. */
  readonly run: number | undefined;
  /** What has been typed and not applied. It outlasts a new worker, and is in no link. */
  readonly typed: { readonly [Part in (typeof DRAFTED)[number]]?: string } & {
    readonly span?: SpanForm;
  };
}

export const FRESH_VIEW: View = {
  window: undefined,
  selection: undefined,
  cursor: undefined,
  linkedCursor: undefined,
  filter: '',
  isHiding: true,
  timeMode: 'relative',
  tab: 'events',
  columns: ['number', 'time', 'delta', 'name', 'payload', 'context'],
  plots: [],
  rules: '',
  assertions: '',
  timing: undefined,
  folded: [],
  unfolded: [],
  hidden: [],
  pinned: [],
  laneSearch: '',
  isFollowing: true,
  trailNs: undefined,
  run: undefined,
  typed: {},
};

export function toggled<Item>(items: readonly Item[], item: Item): Item[] {
  return items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
}

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.max(lowest, Math.min(value, highest));
}

export function between(one: number, other: number): Range {
  return { begin: Math.round(Math.min(one, other)), end: Math.round(Math.max(one, other)) };
}

export type Change = (change: Partial<View> | ((view: View) => Partial<View>)) => void;
