// The overview, the ruler and the lanes, on one time axis.

import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { counted } from '../format.js';
import { useViewer } from '../state/context.js';
import type { TimeMode } from '../state/view.js';
import { hover } from './gestures.js';
import { Lanes } from './lanes.js';
import { isLane } from './layout.js';
import { Overview } from './overview.js';
import { Ruler } from './ruler.js';
import { Scale } from './scale.js';
import { ticksOf } from './ticks.js';
import { type Tip, Tooltip } from './tooltip.js';
import { useDrawings } from './use-drawings.js';
import { useViewport } from './use-viewport.js';

const TITLE_WIDTH = 212;

export function Timeline() {
  const { status, view, axis, window, change, zoom, isFollowing } = useViewer();
  const viewport = useViewport();
  const { items, inView, top } = viewport;
  const [tip, setTip] = useState<Tip>();
  const { analyses } = status;
  const width = Math.max(0, viewport.width - TITLE_WIDTH);
  const { value: drawings, isFresh, error } = useDrawings(inView.filter(isLane), window, width);
  // While following, the window moves on only to what has been drawn, or its end would flicker.
  const shown = isFollowing ? (drawings?.range ?? window) : window;
  const scale = useMemo(() => new Scale(shown, width), [shown, width]);
  const ticks = useMemo(() => ticksOf(axis, scale), [axis.mode, axis.originNs, axis.clock, scale]);
  const isAnalysed =
    analyses?.some(({ isMain }) => isMain) && analyses.every(({ isFinished }) => isFinished);

  useLayoutEffect(() => setTip(undefined), [window, top]);

  function onPointerLeave() {
    hover(undefined);
    setTip(undefined);
  }

  const zoomButton = (label: string, sign: string, act: () => void) => (
    <button type="button" class="icon" aria-label={label} title={label} onClick={act}>
      {sign}
    </button>
  );
  const notice =
    error ??
    (analyses?.some(({ isAbridged }) => isAbridged)
      ? 'There are too many lanes or labels: the rest are “(others)”, or left out.'
      : undefined) ??
    (items.length > 0
      ? undefined
      : viewport.hasLanes
        ? 'No lane is left to show.'
        : 'The lanes follow when the events have been counted.');
  return (
    <section
      class="timeline"
      aria-label="Timeline"
      style={{ '--titles': `${TITLE_WIDTH}px` }}
      onPointerLeave={onPointerLeave}
    >
      <div class="controls">
        <select
          aria-label="Time"
          title="Time (T)"
          value={axis.mode}
          onChange={(event) => change({ timeMode: event.currentTarget.value as TimeMode })}
        >
          {axis.modes.map((mode) => (
            <option key={mode}>{mode}</option>
          ))}
        </select>
        {zoomButton('Zoom in', '+', () => zoom(0.5, 0.5))}
        {zoomButton('Zoom out', '−', () => zoom(2, 0.5))}
        {zoomButton('Whole trace', '↔', () => change({ window: undefined }))}
      </div>
      <Overview width={scale.width} />
      <div class="controls">
        <input
          type="search"
          aria-label="Find lanes"
          placeholder="Find lanes"
          value={view.laneSearch}
          onInput={(event) => change({ laneSearch: event.currentTarget.value })}
        />
        {view.hidden.length > 0 && (
          <button
            type="button"
            title={`Show ${counted(view.hidden.length, 'hidden lane')}`}
            onClick={() => change({ hidden: [] })}
          >
            Show {view.hidden.length}
          </button>
        )}
      </div>
      <Ruler scale={scale} ticks={ticks} losses={drawings?.losses ?? []} onTip={setTip} />
      <Lanes
        {...{ viewport, scale, ticks, drawings }}
        isBusy={!(isFresh && isAnalysed)}
        onTip={setTip}
      />
      {notice && <p class="lane-notice">{notice}</p>}
      {tip && <Tooltip tip={tip} />}
    </section>
  );
}
