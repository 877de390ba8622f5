// The threads, objects and interrupts that have a part in a finding or an explanation.

import type { Explanation, Finding, FindingKind } from 'ctf-wasm';
import type { LaneRole } from 'ctf-wasm/unstable';

export interface Party {
  /** As findings and explanations have it. */
  readonly name: string;
  /** In a word or two. */
  readonly part?: string | undefined;
  readonly isCulprit?: boolean;
  /** Whether the spans of its thread are to be shown too. */
  readonly hasSpans?: boolean;
  /** Set if it is all lanes of this role, whatever their names. */
  readonly role?: LaneRole;
}

/** What the thread that suffers is marked as, and the object. */
const PARTS: Record<FindingKind, readonly [thread: string, object?: string]> = {
  fault: ['faulted'],
  deadlock: ['deadlocked', 'lock'],
  'priority-inversion': ['waits', 'lock'],
  'queue-full': ['reader', 'full'],
  starvation: ['starves'],
  'late-period': ['late', 'late'],
  leak: ['leaks'],
  'lock-order': ['takes both', 'lock'],
};
/** Those who have less of the time than this share are left out. */
const LEAST_SHARE = 0.02;

/** In the order of the longest chain, and then by their share of the time. */
export function partiesOfExplanation({ thread, chains, blame, durationNs }: Explanation): Party[] {
  const links = chains[0]?.links ?? [];
  const chained = links.flatMap(({ thread, object, by }) =>
    [thread, object ?? [], by ?? []].flat(),
  );
  const blamed = blame.filter((its) => its.durationNs >= LEAST_SHARE * durationNs);
  const names = new Set([thread, ...chained, ...blamed.map(({ name }) => name)]);
  return [...names].map((name) => ({ name }));
}

export function partiesOfFinding(finding: Finding, explanation: Explanation | undefined): Party[] {
  const { kind, thread, object, holder, culprits, threads, site } = finding;
  const [suffering, objectPart] = PARTS[kind];
  if (kind === 'leak') return [{ name: '', part: site, isCulprit: true, role: 'heap' }];
  const isOwnFault = culprits.length === 0 && kind !== 'late-period' && kind !== 'starvation';
  const marks: (Party | undefined)[] = [
    ...[thread ?? [], threads].flat().map((name) => ({
      name,
      part: suffering,
      isCulprit: isOwnFault,
      hasSpans: kind === 'fault',
    })),
    ...culprits.slice(0, 1).map((name) => ({ name, part: 'culprit', isCulprit: true })),
    object === undefined ? undefined : { name: object, part: objectPart },
    holder === undefined ? undefined : { name: holder, part: 'holder' },
  ];
  const explained = explanation ? partiesOfExplanation(explanation).map(({ name }) => name) : [];
  const first = kind === 'queue-full' ? [object, thread] : [thread, object];
  const names = [
    ...first,
    ...explained,
    holder,
    ...threads,
    ...culprits.slice(0, explanation ? 1 : 3),
  ];
  const parties = [...new Set(names)].flatMap((name) =>
    name === undefined ? [] : (marks.find((its) => its?.name === name) ?? { name }),
  );
  return kind === 'fault' ? [...parties, { name: '', role: 'cpu' }] : parties;
}
