// What the colours of a group's lanes stand for.

import { useCauses } from '../causes/causes.js';
import { shortName } from '../format.js';
import { useViewer } from '../state/context.js';
import { INVOLVED, type Item, isLane } from './layout.js';
import { usePalette } from './palette.js';

export function Legend({ group, items }: { group: string; items: readonly Item[] }) {
  const [{ colours }, { story, showAllLanes }, palette] = [useViewer(), useCauses(), usePalette()];
  const entry = (name: string, colour: string, kind = '') => (
    <span key={name}>
      <i class={kind} style={{ '--colour': colour }} /> {name}
    </span>
  );
  const load = group === 'CPUs' && items.filter(isLane).find(({ sources }) => sources);
  if (load) {
    const threads = load.sources?.filter(({ lane }) => lane.role === 'thread') ?? [];
    return (
      <div class="legend">
        {threads.map(({ lane }) => entry(shortName(lane.title), colours.of(lane.title)))}
        {entry('others, or many', palette.busy)}
      </div>
    );
  }
  if (group !== 'Threads' && group !== INVOLVED) return null;
  const has = (role: string) => items.some((its) => isLane(its) && its.lane.role === role);
  return (
    <div class="legend">
      {has('thread') && entry('running', palette.running)}
      {has('thread') && entry('ready', palette.ready, 'ready')}
      {has('thread') && entry('waiting', palette.waiting, 'waiting')}
      {has('priority') && entry('inherited or changed priority', palette.raised)}
      {story && entry('where the time went', palette.cause, 'outline')}
      {story && story.wakings.length > 0 && <span>↓ wakes</span>}
      {group === INVOLVED && (
        <button type="button" class="link" onClick={showAllLanes}>
          Show all lanes
        </button>
      )}
    </div>
  );
}
