// What all the views of an open trace share: the worker, the view, the cursor and the selection.

import type { Instance } from 'ctf-wasm';
import { messageOf, type Row } from 'ctf-wasm/unstable';
import { createContext } from 'preact';
import { useContext, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Client } from '../client.js';
import type { Detail, Opened, Status, Target } from '../protocol.js';
import { Axis, panned, zoomed } from './axis.js';
import { useFollowing } from './following.js';
import { askFailedAgain, useAnswer } from './use-answer.js';
import type { Change, Range, View } from './view.js';

const REMARK_MS = 4000;

export interface ViewerContext {
  readonly client: Client;
  readonly status: Status & { readonly opened: Opened };
  readonly view: View;
  readonly change: Change;
  readonly axis: Axis;
  /** What the timeline shows. */
  readonly window: Range;
  /** Whether the newest events of a live capture are kept in view. */
  readonly isFollowing: boolean;
  /** Of the event at the cursor. */
  readonly detail: Detail | undefined;
  readonly cursorTime: number | undefined;
  /** A passing message. */
  readonly remark: string | undefined;
  say(remark: string): void;
  moveWindow(move: (window: Range) => Range): void;
  /** About this share of the window's width or, while following, about the newest event. */
  zoom(factor: number, share: number): void;
  /** Zooms to a range, with some room around it. */
  show(range: Range): void;
  /** The timeline follows, if the event is out of view. */
  placeCursor(row: Row): void;
  /** Moves the cursor, or else says `otherwise`. */
  jump(target: Target, otherwise?: string): Promise<void>;
  jumpToInstance(instance: Instance): void;
  /** Moves the cursor to the next event, or the next match of `filter`, or to the previous. */
  step(direction: 1 | -1, filter?: string): void;
}

export const SharedViewer = createContext<ViewerContext | undefined>(undefined);

export function useViewer(): ViewerContext {
  return useContext(SharedViewer) as ViewerContext;
}

export function useNewViewer(
  client: Client,
  status: ViewerContext['status'],
  chosen: View,
  choose: Change,
): ViewerContext {
  const { opened, totals } = status;
  const axis = useMemo(
    () => new Axis(opened, totals, chosen.timeMode),
    [opened, totals, chosen.timeMode],
  );
  const { view, change, isFollowing } = useFollowing(status, axis, chosen, choose);
  const window = view.window ?? axis.extent;
  const [remark, say] = useState<string>();
  const jumping = useRef<AbortController | undefined>(undefined);
  const steps = useRef<{ done: Promise<unknown>; cursor: View['cursor'] }>({
    done: Promise.resolve(),
    cursor: undefined,
  }).current;
  const cursor = view.cursor ?? opened.head[0]?.mark;
  const described = useAnswer(
    cursor === undefined ? undefined : (signal) => client.ask('detail', cursor, signal),
    [cursor, totals?.isComplete, status.programTroubles],
  );
  const detail = described.error === undefined ? described.value : undefined;
  const [placed, setPlaced] = useState<Row>();
  const timeNs = [placed, detail?.row].find((row) => row && row.mark === view.cursor)?.timeNs;
  const cursorTime = timeNs === undefined ? undefined : axis.offsetOf(timeNs);

  const moveWindow: ViewerContext['moveWindow'] = (move) =>
    change((old) => ({ window: axis.fit(move(old.window ?? axis.extent)) }));
  const show = (range: Range) => moveWindow(() => zoomed(range, 1.5, 0.5));

  function placeCursor(row: Row): void {
    const time = row.timeNs === undefined ? undefined : axis.offsetOf(row.timeNs);
    steps.cursor = row.mark;
    setPlaced(row);
    change(({ window: old }) => {
      if (!old || time === undefined || (old.begin <= time && time <= old.end))
        return { cursor: row.mark };
      return {
        cursor: row.mark,
        window: axis.fit(panned(old, (time - old.begin) / (old.end - old.begin) - 0.5)),
      };
    });
  }

  async function jump(target: Target, otherwise?: string): Promise<void> {
    jumping.current?.abort();
    jumping.current = new AbortController();
    const { signal } = jumping.current;
    try {
      const row = await client.ask('locate', target, signal);
      if (signal.aborted) return;
      if (row) placeCursor(row);
      else say(otherwise);
    } catch (cause) {
      if (!signal.aborted) say(messageOf(cause));
    }
  }

  useLayoutEffect(askFailedAgain, [status.tries]);

  useLayoutEffect(() => {
    steps.cursor = view.cursor;
  }, [view.cursor, steps]);

  useLayoutEffect(() => {
    const timer = setTimeout(() => say(undefined), REMARK_MS);
    return () => clearTimeout(timer);
  }, [remark]);

  return {
    client,
    status,
    view,
    change,
    axis,
    window,
    isFollowing,
    detail,
    cursorTime,
    remark,
    say,
    moveWindow,
    zoom: (factor, share) =>
      isFollowing
        ? change({ trailNs: (window.end - window.begin) * factor })
        : moveWindow((old) => zoomed(old, factor, share)),
    show,
    placeCursor,
    jump,
    jumpToInstance({ beginNs, durationNs, event }) {
      const begin = axis.offsetOf(beginNs);
      if (durationNs > 0) show({ begin, end: begin + durationNs });
      void jump({ number: event });
    },
    step(direction, filter) {
      const otherwise = `There is no ${direction > 0 ? 'later' : 'earlier'} ${filter ? 'match' : 'event'}.`;
      // Each starts where the one before it ended, however fast a key is pressed.
      const next = () =>
        jump(
          direction > 0 ? { after: steps.cursor, filter } : { before: steps.cursor, filter },
          otherwise,
        );
      steps.done = steps.done.then(next);
    },
  };
}
