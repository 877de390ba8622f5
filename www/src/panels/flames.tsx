// The time in nested spans, as a flame graph that hangs from its lanes.

import type { Flame } from 'ctf-wasm/unstable';
import { useState } from 'preact/hooks';
import { counted, withHex } from '../format.js';
import { useViewer } from '../state/context.js';
import { useSurveyed } from './use-surveyed.js';

/** What has less of the width than this is not drawn until the frame around it is chosen. */
const LEAST_SHARE = 0.002;
const ROW_PIXELS = 19;

interface Placed {
  readonly flame: Flame;
  /** The names from the lane on. */
  readonly path: readonly string[];
  readonly left: number;
  readonly width: number;
}

/** The frames on the way to the `chosen` one take the whole width, and so does that. */
function placed(
  flames: readonly Flame[],
  chosen: readonly string[],
  around: Omit<Placed, 'flame'>,
  totalNs: number,
): Placed[] {
  const only = flames.find(({ name }) => name === chosen[around.path.length]);
  const sum = flames.reduce((all, its) => all + its.totalNs, 0);
  let { left } = around;
  return (only ? [only] : flames).flatMap((flame) => {
    const width = only ? 1 : (around.width * flame.totalNs) / (Math.max(totalNs, sum) || 1);
    const own = { flame, path: [...around.path, flame.name], left, width };
    left += width;
    return width < LEAST_SHARE
      ? []
      : [own, ...placed(flame.inner, only ? chosen : [], own, flame.totalNs)];
  });
}

export function FlamesPanel() {
  const { client, view, axis, colours } = useViewer();
  const { value, isFresh, error } = useSurveyed((times, signal) =>
    client.ask('flames', times, signal),
  );
  const [chosen, choose] = useState<readonly string[]>([]);
  const { lanes = [], isAbridged = false } = value?.found ?? {};
  const frames = placed(lanes, chosen, { path: [], left: 0, width: 1 }, 0);
  const depth = frames.reduce((most, { path }) => Math.max(most, path.length), 0);
  const frame = (
    { flame: { name, totalNs, count, inner }, path, left, width }: Placed,
    index: number,
  ) => {
    const ownNs = Math.max(
      0,
      inner.reduce((rest, its) => rest - its.totalNs, totalNs),
    );
    const own =
      path.length > 1 && inner.length > 0
        ? `, ${axis.formatLength(ownNs)} outside inner spans`
        : '';
    const text = `${withHex(name)}: ${axis.formatLength(totalNs)} in ${counted(count, 'span')}${own}`;
    const style = {
      left: `${100 * left}%`,
      width: `${100 * width}%`,
      top: `${(path.length - 1) * ROW_PIXELS}px`,
      ...(path.length > 1 && { background: colours.of(name) }),
    };
    return (
      <button
        key={index}
        type="button"
        class={path.length > 1 ? '' : 'of-lane'}
        title={text}
        style={style}
        onClick={() => choose(path)}
      >
        {text}
      </button>
    );
  };
  return (
    <div class="panel scrolling flames" aria-busy={!isFresh}>
      <p>
        <strong>{view.selection ? 'Between the markers' : 'Whole trace'}:</strong>{' '}
        {!isFresh
          ? 'reading…'
          : lanes.length === 0
            ? 'there are no spans.'
            : 'the time of spans from begin to end, under those that they lie in.'}{' '}
        {isAbridged && 'There are too many different nestings, so some are left out. '}
        {chosen.length > 0 && (
          <button type="button" class="link" onClick={() => choose([])}>
            Show all
          </button>
        )}
      </p>
      {error && <p class="advice error">{error}</p>}
      <div
        class={isFresh ? 'frames' : 'frames stale'}
        style={{ height: `${depth * ROW_PIXELS}px` }}
      >
        {frames.map(frame)}
      </div>
    </div>
  );
}
