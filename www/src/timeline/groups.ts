// The lanes of all analyses, in their groups and their order.

import type { Lane } from 'ctf-wasm/unstable';
import type { AnalysisStatus } from '../protocol.js';

/** The order of the groups. Those that rules name go at the gap in this list. */
const GROUPS = [
  'Plots',
  'CPUs',
  'Interrupts',
  '',
  'Spans',
  'Threads',
  'Locks',
  'Queues',
  'Heap',
  'Handlers',
  'Streams',
  'Events',
];
const NATURAL = new Intl.Collator('en', { numeric: true });
/** The load names this many threads. */
const BUSIEST = 6;

export interface Member {
  /** It stays the same for another analysis of the trace. */
  readonly key: string;
  readonly lane: Lane;
  readonly analysis: AnalysisStatus;
  /** For the load: the lanes of the CPUs and of the busiest threads, which it is made of. */
  readonly sources?: readonly Member[];
}

export type Group = readonly [title: string, members: readonly Member[]];

/** Among the lanes of one subject, the first is the one that the others are under. */
function depthOf({ kind, role }: Lane): number {
  return role === 'priority' || role === 'failedSends' ? 1 : kind === 'spans' ? 2 : 0;
}

/** Threads go by priority, and then the busiest first. Idle ones come last. */
function sorted(group: string, members: Member[]): Member[] {
  if (group === 'Plots') {
    return members.sort(
      (a, b) =>
        b.analysis.serial - a.analysis.serial || NATURAL.compare(a.lane.title, b.lane.title),
    );
  }
  const threads = new Map(
    members.filter(({ lane }) => lane.role === 'thread').map(({ lane }) => [lane.subject, lane]),
  );
  const weightsOf = ({ subject }: Lane) => {
    const { isIdle = false, priority, busyNs = 0 } = threads.get(subject) ?? {};
    return [Number(!isIdle), priority?.[1] ?? Number.MIN_SAFE_INTEGER, busyNs];
  };
  const weighed = members.map((member) => ({ member, weights: weightsOf(member.lane) }));
  weighed.sort(
    ({ member: { lane: a }, weights }, { member: { lane: b }, weights: others }) =>
      others.map((weight, place) => weight - (weights[place] as number)).find(Boolean) ||
      (a.subject === b.subject ? 0 : NATURAL.compare(a.title, b.title) || a.subject - b.subject) ||
      depthOf(a) - depthOf(b),
  );
  return weighed.map(({ member }) => member);
}

function loadOf(members: readonly Member[]): Member[] {
  const cpus = members.filter(({ lane }) => lane.role === 'cpu');
  const busiest = members
    .filter(({ lane }) => lane.role === 'thread' && lane.busyNs > 0)
    .sort((a, b) => b.lane.busyNs - a.lane.busyNs)
    .slice(0, BUSIEST);
  return cpus.slice(0, 1).map(({ lane, analysis }) => ({
    key: 'CPUs/load',
    lane: { ...lane, id: -1, subject: -1, title: 'load', kind: 'line', role: 'other' },
    analysis,
    sources: [...cpus, ...busiest],
  }));
}

export function groupsOf(analyses: readonly AnalysisStatus[]): Group[] {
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
  return groups.map(([group, its]) => [
    group,
    [...(group === 'CPUs' ? loadOf(members) : []), ...sorted(group, its)],
  ]);
}
