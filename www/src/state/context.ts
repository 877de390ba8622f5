// What all the views of an open trace share: the worker, the view, the cursor and the selection.

import type { Instance } from 'ctf-wasm';
import { type LanePlace, messageOf, type Row, type Unfolding } from 'ctf-wasm/unstable';
import { createContext } from 'preact';
import { useContext, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Client } from '../client.js';
import type { Detail, Opened, Status, Target } from '../protocol.js';
import { Axis, panned, zoomed } from './axis.js';
import { Colours } from './colours.js';
import { useFollowing } from './following.js';
import { askFailedAgain, useAnswer } from './use-answer.js';
import type { Change, DRAFTED, Range, View } from './view.js';

const REMARK_MS = 4000;

const UNHIDDEN = 'The filter hides that event, so all events are shown.';

interface JumpOptions {
  /** What to say if there is no such event. */
  readonly otherwise?: string;
  /** Whether the timeline stays, even if the event is out of view. */
  readonly keepsWindow?: boolean;
}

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
  /** What is wanted of its long fields. */
  readonly unfolding: Unfolding;
  readonly cursorTime: number | undefined;
  /** The lane that the last jump to an instance leads to. */
  readonly wantedPlace: LanePlace | undefined;
  readonly colours: Colours;
  /** A passing message. */
  readonly remark: string | undefined;
  say(remark: string): void;
  unfold(unfolding: Unfolding): void;
  moveWindow(move: (window: Range) => Range): void;
  /** About this share of the window's width or, while following, about the newest event. */
  zoom(factor: number, share: number): void;
  /** Zooms to a range, with some room around it. */
  show(range: Range): void;
  /** The timeline follows, if the event is out of view. */
  placeCursor(row: Row): void;
  /** Moves the cursor, and gives its event. The table then shows that, whatever its filter. */
  jump(target: Target, options?: JumpOptions): Promise<Row | undefined>;
  jumpToInstance(instance: Instance): void;
  /** Moves the cursor to the next row of the table, or to the previous. */
  step(direction: 1 | -1): void;
  /** Likewise to a match of the filter as it is typed, which it applies. */
  stepToMatch(direction: 1 | -1): void;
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
  const [unfolding, unfold] = useState<Unfolding>({ fields: [], firstByte: 0 });
  const [wantedPlace, wantPlace] = useState<LanePlace>();
  const colours = useMemo(() => new Colours(), []);
  const described = useAnswer(
    cursor === undefined
      ? undefined
      : (signal) => client.ask('detail', { mark: cursor, ...unfolding }, signal),
    [cursor, unfolding, totals?.isComplete, status.programTroubles],
  );
  const detail = described.error === undefined ? described.value : undefined;
  const [placed, setPlaced] = useState<Row>();
  const timeNs = [placed, detail?.row].find((row) => row && row.mark === view.cursor)?.timeNs;
  const cursorTime = timeNs === undefined ? undefined : axis.offsetOf(timeNs);

  const moveWindow: ViewerContext['moveWindow'] = (move) =>
    change((old) => ({ window: axis.fit(move(old.window ?? axis.extent)) }));
  const show = (range: Range) => moveWindow(() => zoomed(range, 1.5, 0.5));

  function placeCursor(row: Row, keepsWindow = false): void {
    const time = row.timeNs === undefined ? undefined : axis.offsetOf(row.timeNs);
    steps.cursor = row.mark;
    setPlaced(row);
    change(({ window: old }) => {
      if (keepsWindow || !old || time === undefined || (old.begin <= time && time <= old.end))
        return { cursor: row.mark };
      return {
        cursor: row.mark,
        window: axis.fit(panned(old, (time - old.begin) / (old.end - old.begin) - 0.5)),
      };
    });
  }

  async function jump(target: Target, options: JumpOptions = {}): Promise<Row | undefined> {
    jumping.current?.abort();
    jumping.current = new AbortController();
    const { signal } = jumping.current;
    const filter = view.isHiding ? (status.matches?.filter ?? '') : '';
    try {
      const row = await client.ask('locate', target, signal);
      const isStep = 'after' in target || 'before' in target;
      const isHidden =
        row &&
        filter &&
        filter === view.filter &&
        !isStep &&
        !(await client.ask('isMatch', { mark: row.mark, filter }, signal));
      if (signal.aborted) return undefined;
      if (isHidden) change({ isHiding: false });
      if (isHidden || !row) say(row ? UNHIDDEN : options.otherwise);
      if (row) placeCursor(row, options.keepsWindow);
      return row;
    } catch (cause) {
      if (!signal.aborted) say(messageOf(cause));
      return undefined;
    }
  }

  function step(direction: 1 | -1, filter: string): void {
    const otherwise = `There is no ${direction > 0 ? 'later' : 'earlier'} ${filter ? 'match' : 'event'}.`;
    const only = filter ? { filter } : {};
    // Each starts where the one before it ended, however fast a key is pressed.
    const next = () =>
      jump(
        { ...(direction > 0 ? { after: steps.cursor } : { before: steps.cursor }), ...only },
        { otherwise },
      );
    steps.done = steps.done.then(next);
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
    unfolding,
    unfold,
    cursorTime,
    wantedPlace,
    colours,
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
    jumpToInstance(instance) {
      const begin = axis.offsetOf(instance.beginNs);
      if (instance.durationNs > 0) show({ begin, end: begin + instance.durationNs });
      void jump({ number: instance.event }, { keepsWindow: instance.durationNs > 0 });
      client.ask('placeOf', instance).then(wantPlace, () => undefined);
    },
    step: (direction) =>
      step(direction, view.isHiding && status.matches?.filter === view.filter ? view.filter : ''),
    stepToMatch(direction) {
      const filter = (view.typed.filter ?? view.filter).trim();
      change({ filter });
      step(direction, filter);
    },
  };
}

/** The text of a box that is applied only later, and how to change it. */
export function useDraft(part: (typeof DRAFTED)[number]): [string, (text: string) => void] {
  const { view, change } = useViewer();
  const type = (text: string) => change(({ typed }) => ({ typed: { ...typed, [part]: text } }));
  return [view.typed[part] ?? view[part], type];
}
