// Which lanes are in view, and scrolling to the one that a jump leads to.

import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { useCauses } from '../causes/causes.js';
import { useViewer } from '../state/context.js';
import { useSize } from '../state/use-size.js';
import { groupsOf } from './groups.js';
import { fixedHeight, indexAt, isLane, layOut, opened, ROW_HEIGHT } from './layout.js';

export type Viewport = ReturnType<typeof useViewport>;

export function useViewport() {
  const [{ status, view, change, wantedPlace }, { parties, showAllLanes }] = [
    useViewer(),
    useCauses(),
  ];
  const element = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(element);
  const [top, onScroll] = useState(0);
  const [active, setActive] = useState(0);
  const [reached, setReached] = useState<{ place: typeof wantedPlace; key?: string | undefined }>({
    place: wantedPlace,
  });
  const groups = useMemo(() => groupsOf(status.analyses ?? []), [status.analyses]);
  const items = useMemo(
    () => layOut(groups, view, parties, height),
    [
      groups,
      view.folded,
      view.unfolded,
      view.hidden,
      view.pinned,
      view.laneSearch,
      parties,
      height,
    ],
  );
  const fixed = fixedHeight(items);
  const scrolling = items.slice(indexAt(items, top + fixed), indexAt(items, top + height) + 1);

  /** Makes an item the active one, and brings this row of it into view. */
  function scrollTo(index: number, row = 0) {
    const item = items[index];
    setActive(index);
    if (!item || item.isFixed) return;
    const start = item.top + row * ROW_HEIGHT;
    const end = row > 0 ? start + ROW_HEIGHT : item.top + item.height;
    element.current?.scrollTo({ top: Math.min(start - fixed, Math.max(top, end - height)) });
  }

  // A new plot is at the top.
  useLayoutEffect(
    () => element.current?.scrollTo({ top: 0 }),
    [view.plots, view.laneSearch, parties],
  );

  useLayoutEffect(() => {
    if (!wantedPlace || wantedPlace === reached.place) return;
    const [id, row] = wantedPlace;
    const member = groups
      .flatMap(([, its]) => its)
      .find(({ lane, analysis }) => analysis.isMain && lane.id === id);
    const item = items.filter(isLane).find(({ lane }) => lane === member?.lane);
    if (member && (!item || (item.rows <= row && row < member.lane.rows))) {
      showAllLanes();
      return change(opened(view, member, row));
    }
    if (item) scrollTo(item.index, row);
    setReached({ place: wantedPlace, key: item?.key });
  }, [wantedPlace, items]);

  return {
    ...{ element, width, height, top, onScroll, items, fixed, active, setActive, scrollTo },
    hasLanes: groups.length > 0,
    inView: [...items.slice(0, indexAt(items, fixed)), ...scrolling],
    /** The key of the lane that the last jump has led to. */
    revealed: reached.key,
  };
}
