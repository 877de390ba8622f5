// A chain of waits as steps from one lane to the next.

import type { Chain } from 'ctf-wasm';
import { shortName } from '../format.js';

export interface ChainStep {
  readonly from: string;
  readonly to: string;
  readonly words: string;
}

/** A step goes by way of a lock, if that has a lane. */
export function chainSteps({ links }: Chain, isShownLock: (party: string) => boolean): ChainStep[] {
  return links.flatMap(({ thread, state, by, object }): ChainStep[] => {
    const step = (from: string, to: string, verb: string) => ({
      from,
      to,
      words: `${shortName(from)} ${verb} ${shortName(to)}`,
    });
    if (state === 'preempted' && by) return [step(thread, by, 'is held off by')];
    if (state === 'interrupted' && by) return [step(thread, by, 'is interrupted by')];
    if (state === 'unknown' && by) return [step(thread, by, 'may be held off by')];
    if (state !== 'blocked') return [];
    if (!object || !isShownLock(object)) return by ? [step(thread, by, 'waits for')] : [];
    return [step(thread, object, 'waits for'), ...(by ? [step(object, by, 'is held by')] : [])];
  });
}
