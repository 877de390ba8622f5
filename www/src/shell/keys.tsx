// The keys that work anywhere outside a text box, and the list of them.

import { useLayoutEffect, useRef } from 'preact/hooks';
import { panned } from '../state/axis.js';
import type { ViewerContext } from '../state/context.js';
import { withMarker } from '../state/markers.js';
import { TABS } from '../state/view.js';
import { pointerShare } from '../timeline/gestures.js';

const ZOOM_STEP = 1.5;
const PAN_STEP = 0.15;

interface Binding {
  readonly keys: readonly string[];
  readonly does: string;
  /** `index` is that of the key. */
  act?(viewer: ViewerContext, index: number): void;
}

function zoom({ zoom, window, cursorTime = NaN }: ViewerContext, index: number): void {
  const atCursor = (cursorTime - window.begin) / (window.end - window.begin);
  const share = pointerShare() ?? (atCursor >= 0 && atCursor <= 1 ? atCursor : 0.5);
  zoom(index % 2 ? ZOOM_STEP : 1 / ZOOM_STEP, share);
}

function placeMarker(
  { cursorTime, view: { selection }, change, say }: ViewerContext,
  index: number,
): void {
  if (cursorTime === undefined) say('Put the cursor on an event first.');
  else change({ selection: withMarker(selection, index, cursorTime) });
}

const BINDINGS: readonly Binding[] = [
  {
    keys: ['w', 's', '+', '-', '='],
    does: 'Zoom in or out, at the pointer or the cursor',
    act: zoom,
  },
  {
    keys: ['a', 'd'],
    does: 'Pan left or right',
    act: (viewer, index) => viewer.moveWindow((old) => panned(old, index ? PAN_STEP : -PAN_STEP)),
  },
  {
    keys: ['0'],
    does: 'Show the whole trace',
    act: (viewer) => viewer.change({ window: undefined }),
  },
  {
    keys: ['z'],
    does: 'Zoom to the selection',
    act: ({ view, show }) => view.selection && show(view.selection),
  },
  { keys: ['[', ']'], does: 'Put the first or the second marker at the cursor', act: placeMarker },
  {
    keys: ['Escape'],
    does: 'Remove the markers',
    act: (viewer) => viewer.change({ selection: undefined }),
  },
  {
    keys: [',', '.'],
    does: 'Previous or next row of the table',
    act: (viewer, index) => viewer.step(index ? 1 : -1),
  },
  {
    keys: ['p', 'n'],
    does: 'Previous or next match of the filter',
    act: (viewer, index) => viewer.stepToMatch(index ? 1 : -1),
  },
  {
    keys: ['/'],
    does: 'Type a filter',
    act({ change }) {
      change({ tab: 'events' });
      // The box is hidden until the tab has changed.
      queueMicrotask(() => document.querySelector<HTMLInputElement>('#filter')?.select());
    },
  },
  {
    keys: ['t'],
    does: 'Show time as relative, absolute or cycles',
    act: ({ change, axis: { modes, mode } }) =>
      change({ timeMode: modes[(modes.indexOf(mode) + 1) % modes.length] ?? mode }),
  },
  {
    keys: TABS.map((_, index) => String(index + 1)),
    does: 'Go to a tab',
    act: (viewer, index) => viewer.change({ tab: TABS[index] }),
  },
  {
    keys: ['f'],
    does: 'In a live capture: follow the newest events, or pause',
    act: ({ status, change, isFollowing }) =>
      status.capture && change({ isFollowing: !isFollowing }),
  },
  { keys: ['?'], does: 'Show these keys', act: showKeys },
  { keys: ['↑', '↓', '←', '→'], does: 'In the timeline: choose a lane, and step through it' },
  { keys: ['Enter', 'Delete'], does: 'In the timeline: fold a group or pin a lane; hide a lane' },
  {
    keys: ['↑', '↓', 'Home', 'End'],
    does: 'In the table: move the cursor. Page Up and Page Down too. With Shift, choose rows',
  },
  { keys: ['Ctrl', 'C'], does: 'In the table: copy the chosen rows' },
];

const GESTURES = [
  ['Wheel', 'Zoom. With Shift, pan. Over the lanes’ titles, scroll'],
  ['Drag', 'Pan. On the ruler or with Shift, measure between two markers'],
  ['Click', 'Put the cursor on the nearest event of that lane. On a span or a wait, ask why'],
  ['Double click', 'Select a span'],
  [
    'Shift and click',
    'In the table, measure from the cursor to that event, and choose the rows between',
  ],
];

export function showKeys(): void {
  document.querySelector<HTMLDialogElement>('dialog.keys')?.showModal();
}

export function Keys({ viewer }: { viewer: ViewerContext }) {
  const current = useRef(viewer);
  current.current = viewer;
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      // On many layouts, brackets are typed with AltGr or Option.
      const isCommand =
        event.metaKey ||
        (event.ctrlKey && !event.altKey) ||
        (event.altKey && /^\w$/.test(event.key));
      const isTyping = (event.target as Element).closest(
        'input:not([type=checkbox]), textarea, select, dialog',
      );
      if (isCommand || isTyping || event.defaultPrevented) return;
      const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
      const binding = BINDINGS.find(({ keys, act }) => act && keys.includes(key));
      if (binding) event.preventDefault();
      binding?.act?.(current.current, binding.keys.indexOf(key));
    };
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);

  const line = (keys: readonly string[], does: string | undefined) => (
    <tr>
      <th scope="row">
        {keys.map((key) => (
          <kbd key={key}>{key.length === 1 ? key.toUpperCase() : key}</kbd>
        ))}
      </th>
      <td>{does}</td>
    </tr>
  );
  return (
    <dialog class="keys" aria-label="Keys">
      <form method="dialog">
        <h2>Keys and gestures</h2>
        <button type="submit">Close</button>
      </form>
      <table>
        <tbody>
          {BINDINGS.map(({ keys, does }) =>
            line(
              keys.filter((key) => key !== '='),
              does,
            ),
          )}
          {GESTURES.map(([gesture = '', does]) => line([gesture], does))}
        </tbody>
      </table>
    </dialog>
  );
}
