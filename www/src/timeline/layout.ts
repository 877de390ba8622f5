// Which lanes are shown, in what order, and where.

import type { Lane } from 'ctf-wasm/unstable';
import type { AnalysisStatus } from '../protocol.js';
import type { View } from '../state/view.js';

export const ROW_HEIGHT = 18;
const GROUP_HEIGHT = 20;
const LINE_HEIGHT = 46;
/** The order of the groups. Those that rules name go at the gap in this list. */
const GROUPS = ['Plots', 'CPUs', 'Interrupts', '', 'Spans', 'Threads', 'Streams', 'Events'];
const NATURAL = new Intl.Collator('en', { numeric: true });

interface Placed {
  readonly key: string;
  readonly top: number;
  readonly height: number;
}

export interface LaneItem extends Placed {
  readonly lane: Lane;
  readonly analysis: AnalysisStatus;
  /** Whether it has the spans of the thread or the CPU above it. */
  readonly isSubordinate: boolean;
}

export interface GroupItem extends Placed {
  readonly group: string;
  readonly count: number;
  readonly isFolded: boolean;
}

export type Item = LaneItem | GroupItem;

type Member = Pick<LaneItem, 'lane' | 'analysis' | 'key'>;

/** The busiest threads come first, and each has its spans under it. */
function sorted(group: string, members: Member[]): Member[] {
  if (group === 'Plots') {
    return members.sort(
      (a, b) =>
        b.analysis.serial - a.analysis.serial || NATURAL.compare(a.lane.title, b.lane.title),
    );
  }
  const busy = new Map<number, number>();
  for (const { lane } of members) {
    if (group === 'Threads' && lane.kind === 'states')
      busy.set(lane.subject, lane.isIdle ? -1 : lane.busyNs);
  }
  return members.sort(
    ({ lane: a }, { lane: b }) =>
      (busy.get(b.subject) ?? 0) - (busy.get(a.subject) ?? 0) ||
      (a.subject === b.subject ? 0 : NATURAL.compare(a.title, b.title) || a.subject - b.subject) ||
      Number(a.kind === 'spans') - Number(b.kind === 'spans'),
  );
}

export function groupsOf(analyses: readonly AnalysisStatus[]): [string, Member[]][] {
  const members = analyses.flatMap((analysis) =>
    analysis.lanes.map((lane) => ({
      lane,
      analysis,
      key: `${lane.group}/${lane.title}/${lane.kind}`,
    })),
  );
  const rank = (group: string) => GROUPS.indexOf(GROUPS.includes(group) ? group : '');
  const groups = [...Map.groupBy(members, ({ lane }) => lane.group)].sort(
    ([a], [b]) => rank(a) - rank(b),
  );
  return groups.map(([group, its]) => [group, sorted(group, its)]);
}

export function layOut(
  groups: readonly [string, Member[]][],
  { folded, hidden, laneSearch }: View,
): Item[] {
  const [items, search, hiddenKeys] = [
    [] as Item[],
    laneSearch.trim().toLowerCase(),
    new Set(hidden),
  ];
  let top = 0;
  for (const [group, all] of groups) {
    const isFound = (title: string) => title.toLowerCase().includes(search);
    const members = all.filter(
      ({ key, lane }) => !hiddenKeys.has(key) && (isFound(lane.title) || isFound(group)),
    );
    if (members.length === 0) continue;
    const isFolded = folded.includes(group) && !search;
    const count = new Set(members.map(({ analysis, lane }) => `${analysis.serial} ${lane.subject}`))
      .size;
    items.push({ key: group, group, count, isFolded, top, height: GROUP_HEIGHT });
    top += GROUP_HEIGHT;
    for (const [index, member] of isFolded ? [] : members.entries()) {
      const { lane } = member;
      const height = lane.kind === 'line' ? LINE_HEIGHT : lane.rows * ROW_HEIGHT;
      const isSubordinate =
        lane.kind === 'spans' && members[index - 1]?.lane.subject === lane.subject;
      items.push({ ...member, isSubordinate, top, height });
      top += height;
    }
  }
  return items;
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

export function isLane(item: Item | undefined): item is LaneItem {
  return item !== undefined && 'lane' in item;
}

/** It differs for each analysis, unlike the key. */
export function idOf({ analysis, lane }: LaneItem): string {
  return `${analysis.serial}:${lane.id}`;
}
