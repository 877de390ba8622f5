// Which lanes are shown, and where.

import type { Party } from '../causes/parties.js';
import { withHex } from '../format.js';
import type { View } from '../state/view.js';
import type { Group, Member } from './groups.js';

export const ROW_HEIGHT = 18;
export const PINNED = 'Pinned';
export const INVOLVED = 'Involved';
const GROUP_HEIGHT = 20;
const LINE_HEIGHT = 46;
/** Until it is unfolded, a lane shows this many rows or, if it is a thread's, this share of the view. */
const FOLDED_ROWS = 4;
const THREAD_SHARE = 0.45;
/** Between the lanes that are involved, there is room for words. */
const INVOLVED_GAP = 16;
/** The heap has the timeline to itself then. */
const INVOLVED_HEAP_GAP = 140;
/** The share of the view that the groups above the threads may take, and that pinned lanes may. */
const UPPER_SHARE = 0.62;

interface Placed {
  readonly key: string;
  /** Its place among the items. */
  readonly index: number;
  readonly top: number;
  readonly height: number;
  /** Whether it stays in place when the others scroll. */
  readonly isFixed: boolean;
}

export interface LaneItem extends Placed, Member {
  /** Whether it tells more of the thread, the CPU or the queue above it. */
  readonly isSubordinate: boolean;
  /** Those that are shown. */
  readonly rows: number;
  readonly canFold: boolean;
  /** Its part in a finding or an explanation. */
  readonly party: Party | undefined;
}

export interface GroupItem extends Placed {
  readonly group: string;
  readonly count: number;
  /** It is less than `count` while the rest would push the threads out of view. */
  readonly shown: number;
  readonly isFolded: boolean;
}

export type Item = LaneItem | GroupItem;

export type Arrangement = Pick<View, 'folded' | 'unfolded' | 'hidden' | 'pinned' | 'laneSearch'>;

/** The lanes that show a party. Interrupts that cannot be told apart have only those of their CPUs. */
export function lanesOf({ name, hasSpans, role }: Party, all: readonly Member[]): Member[] {
  if (role) return all.filter(({ lane }) => lane.role === role);
  const own = all.filter(({ lane }) => lane.party === name && (lane.role !== 'other' || hasSpans));
  if (own.length > 0) return own;
  const isInterrupt = name.startsWith('isr');
  return all.filter(({ lane }) =>
    isInterrupt ? lane.group === 'Interrupts' : lane.group === 'Events' && lane.title === name,
  );
}

/** An arrangement in a view of some height. */
type Setting = Arrangement & { readonly room: number };

function foldedRows({ lane }: Member, { room }: Setting): number {
  const fitting = lane.group === 'Threads' ? Math.floor((THREAD_SHARE * room) / ROW_HEIGHT) : 0;
  return Math.min(lane.rows, Math.max(FOLDED_ROWS, fitting));
}

function rowsOf(member: Member, view: Setting): number {
  return view.unfolded.includes(member.key) ? member.lane.rows : foldedRows(member, view);
}

function heightOf(member: Member, view: Setting): number {
  const { kind, role } = member.lane;
  return kind === 'line' && role !== 'priority' ? LINE_HEIGHT : rowsOf(member, view) * ROW_HEIGHT;
}

function gapAfter({ lane }: Member): number {
  return lane.role === 'heap' ? INVOLVED_HEAP_GAP : INVOLVED_GAP;
}

/** How many lanes each group can show, if they take turns to have one more. Each has at least one. */
function quotasOf(groups: readonly Group[], view: Setting): Map<string, number> {
  const quotas = new Map(groups.map(([title]) => [title, 0]));
  let left = UPPER_SHARE * view.room - groups.length * GROUP_HEIGHT;
  for (let [place, hasGrown] = [0, true]; hasGrown; place++) {
    hasGrown = false;
    for (const [title, members] of groups) {
      const member = quotas.get(title) === place ? members[place] : undefined;
      // A plot that the user has just asked for must show.
      const isOwed = place === 0 || member?.analysis.isMain === false;
      if (!member || (!isOwed && heightOf(member, view) > left)) continue;
      left -= heightOf(member, view);
      quotas.set(title, place + 1);
      hasGrown = true;
    }
  }
  return quotas;
}

function chosen(groups: readonly Group[], { hidden, pinned, laneSearch }: Arrangement): Group[] {
  const [search, left] = [laneSearch.trim().toLowerCase(), new Set([...hidden, ...pinned])];
  const isFound = (title: string) => `${title}\n${withHex(title)}`.toLowerCase().includes(search);
  return groups.map(([group, all]) => [
    group,
    all.filter(
      ({ key, lane }) => !left.has(key) && (!search || isFound(lane.title) || isFound(group)),
    ),
  ]);
}

/** With `parties`, only their lanes are shown beside the pinned ones. `room` is the height in view. */
export function layOut(
  all: readonly Group[],
  arrangement: Arrangement,
  parties: readonly Party[] | undefined,
  room: number,
): Item[] {
  const view = { ...arrangement, room };
  const members = all.flatMap(([, its]) => its);
  const involved = new Map<Member, Party>();
  for (const party of parties ?? []) {
    for (const member of lanesOf(party, members))
      involved.set(member, involved.get(member) ?? party);
  }
  const pinned = view.pinned.flatMap((key) =>
    members.filter((its) => its.key === key && !involved.has(its)),
  );
  const rest: Group[] = involved.size > 0 ? [[INVOLVED, [...involved.keys()]]] : chosen(all, view);
  const groups = rest.filter(([, its]) => its.length > 0);
  const isSearching = view.laneSearch.trim() !== '';
  const isFolded = (group: string) =>
    view.folded.includes(group) && !isSearching && group !== INVOLVED;
  const upper = groups.slice(
    0,
    Math.max(
      0,
      groups.findIndex(([title]) => title === 'Threads'),
    ),
  );
  const isLimited = ([title]: Group) =>
    !isSearching && !isFolded(title) && !view.unfolded.includes(title);
  const quotas = quotasOf(upper.filter(isLimited), view);

  const items: Item[] = [];
  let top = 0;
  const place = (height: number, isFixed: boolean) => {
    top += height;
    return { index: items.length, top: top - height, height, isFixed };
  };
  const subjectsIn = (its: readonly Member[]) =>
    new Set(
      its
        .filter(({ sources }) => !sources)
        .map(({ analysis, lane }) => `${analysis.serial} ${lane.subject}`),
    ).size;
  const add = ([group, its]: Group, isFixed: boolean) => {
    const shown = isFolded(group) ? [] : its.slice(0, quotas.get(group));
    const counts = { count: subjectsIn(its), shown: subjectsIn(shown) };
    items.push({
      key: group,
      group,
      ...counts,
      isFolded: isFolded(group),
      ...place(GROUP_HEIGHT, isFixed),
    });
    for (const [index, member] of shown.entries()) {
      const continues = (other: Member | undefined) =>
        other?.lane.subject === member.lane.subject && other.lane.group === member.lane.group;
      const isSubordinate = continues(shown[index - 1]) && group !== 'Plots' && group !== PINNED;
      const gap = involved.has(member) && !continues(shown[index + 1]) ? gapAfter(member) : 0;
      const [rows, party] = [rowsOf(member, view), involved.get(member)];
      items.push({
        ...member,
        isSubordinate,
        rows,
        canFold: foldedRows(member, view) < member.lane.rows,
        party,
        ...place(heightOf(member, view) + gap, isFixed),
      });
    }
  };
  const pinnedHeight = pinned.reduce((sum, its) => sum + heightOf(its, view), GROUP_HEIGHT);
  if (pinned.length > 0) add([PINNED, pinned], pinnedHeight <= UPPER_SHARE * room);
  for (const group of groups) add(group, false);
  return items;
}

/** What must change for a row of a lane to be among the items. */
export function opened(view: Arrangement, { key, lane }: Member, row: number): Arrangement {
  const unfolded = new Set([...view.unfolded, lane.group, ...(row >= FOLDED_ROWS ? [key] : [])]);
  return {
    folded: view.folded.filter((its) => its !== (view.pinned.includes(key) ? PINNED : lane.group)),
    unfolded: [...unfolded],
    hidden: view.hidden.filter((its) => its !== key),
    pinned: view.pinned,
    laneSearch: '',
  };
}

/** The index of the first that ends below `y`. */
export function indexAt(items: readonly Item[], y: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const { top, height } = items[middle] as Item;
    if (top + height > y) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The height of the items that do not scroll. */
export function fixedHeight(items: readonly Item[]): number {
  const first = items.find(({ isFixed }) => !isFixed);
  return first?.top ?? items.reduce((sum, { height }) => sum + height, 0);
}

export function isLane(item: Item | undefined): item is LaneItem {
  return item !== undefined && 'lane' in item;
}

/** It differs for each analysis, unlike the key. */
export function idOf({ analysis, lane }: Member): string {
  return `${analysis.serial}:${lane.id}`;
}
