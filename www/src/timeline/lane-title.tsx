import type { Lane } from 'ctf-wasm/unstable';
import { formatCount, withHex } from '../format.js';
import { useViewer, type ViewerContext } from '../state/context.js';
import { plotRules } from '../state/rules-text.js';
import { toggled } from '../state/view.js';
import { type GroupItem, type Item, isLane, type LaneItem } from './layout.js';

const KEPT_CHARACTERS = 12;

/** What Enter does to a group, and Delete to a lane. */
export function dismissal(
  item: Item,
  { view, change }: ViewerContext,
): [label: string, act: () => void] {
  if (!isLane(item)) {
    const isCut = !item.isFolded && item.shown < item.count;
    const part = isCut
      ? { unfolded: [...view.unfolded, item.group] }
      : { folded: toggled(view.folded, item.group) };
    return [item.group, () => change(part)];
  }
  const pinned = view.pinned.filter((key) => key !== item.key);
  if (item.analysis.isMain)
    return ['Hide', () => change({ pinned, hidden: [...view.hidden, item.key] })];
  const plots = view.plots.filter((plot) => plotRules(plot) !== item.analysis.rules);
  return ['Remove', () => change({ pinned, plots })];
}

/** Names often differ only at their ends, so a long one is cut in the middle. A thread's id gives way. */
function withEndInView(title: string, isThread: boolean) {
  const characters = [...title];
  const end = isThread ? '' : characters.splice(-KEPT_CHARACTERS).join('');
  return [<span key="start">{characters.join('')}</span>, end];
}

/** What a lane tells of its subject, if it is not that subject's first. */
function aspectOf({ role, kind, group }: Lane, isSubordinate: boolean): string | undefined {
  if (role === 'priority') return 'priority';
  if (role === 'failedSends') return 'failed sends';
  return (isSubordinate && (kind === 'spans' ? 'spans' : group.toLowerCase())) || undefined;
}

interface TitleProps<Shown> {
  item: Shown;
  /** How far the lanes are scrolled. */
  scrolled: number;
  isActive: boolean;
  onActivate(): void;
}

function placing({ item, scrolled, isActive, onActivate }: TitleProps<Item>) {
  const top = item.top + (item.isFixed ? scrolled : 0);
  return {
    id: `lane-${item.index}`,
    'aria-selected': isActive,
    'data-fixed': item.isFixed || undefined,
    style: { top: `${top}px`, height: `${item.height}px` },
    onPointerDown: onActivate,
  };
}

export function GroupTitle(props: TitleProps<GroupItem> & { children?: preact.ComponentChildren }) {
  const { group, count, shown, isFolded } = props.item;
  const [, toggle] = dismissal(props.item, useViewer());
  const isCut = !isFolded && shown < count;
  return (
    <div
      role="treeitem"
      tabIndex={-1}
      class="group"
      aria-level={1}
      aria-expanded={!isFolded && !isCut}
      {...placing(props)}
    >
      <button type="button" tabIndex={-1} onClick={toggle}>
        {group}{' '}
        <span>{isCut ? `${shown} of ${formatCount(count)}, show all` : formatCount(count)}</span>
      </button>
      {props.children}
    </div>
  );
}

export function LaneTitle(props: TitleProps<LaneItem> & { isRevealed: boolean }) {
  const viewer = useViewer();
  const { view, change } = viewer;
  const { key, lane, rows, isSubordinate, party } = props.item;
  const [verb, dismiss] = dismissal(props.item, viewer);
  const [title, aspect] = [withHex(lane.title), aspectOf(lane, isSubordinate)];
  const isPinned = view.pinned.includes(key);
  // Away from its group, it would seem to be the CPU's own lane.
  const shown =
    lane.group === 'Interrupts' && (party || isPinned) ? `interrupts of ${title}` : title;
  const button = (label: string, sign: string, act: () => void, kind = '') => (
    <button
      type="button"
      class={kind}
      tabIndex={-1}
      aria-label={`${label} ${title}`}
      title={label}
      onClick={act}
    >
      {sign}
    </button>
  );
  return (
    <div
      role="treeitem"
      tabIndex={-1}
      class={props.isRevealed ? 'lane revealed' : 'lane'}
      aria-level={2}
      aria-label={`${lane.group}: ${title}${aspect ? `, ${aspect}` : ''}`}
      {...placing(props)}
    >
      <span title={title} class={isSubordinate ? 'subordinate' : ''}>
        {isSubordinate
          ? aspect
          : withEndInView(aspect ? `${shown}, ${aspect}` : shown, lane.role === 'thread')}
      </span>
      <div class="on-hover">
        {button(isPinned ? 'Unpin' : 'Pin', isPinned ? '↓' : '↑', () =>
          change({ pinned: toggled(view.pinned, key) }),
        )}
        {button(verb, '×', dismiss)}
      </div>
      {party?.part && !isSubordinate && (
        <b class={party.isCulprit ? 'part culprit' : 'part'}>{party.part}</b>
      )}
      {lane.role === 'thread' && lane.priority && (
        <small title="Its priority, for most of the time">{lane.priority[0]}</small>
      )}
      {props.item.canFold &&
        button(
          rows < lane.rows ? 'Show all rows of' : 'Show fewer rows of',
          rows < lane.rows ? `+${lane.rows - rows}` : '−',
          () => change({ unfolded: toggled(view.unfolded, key) }),
          'rows',
        )}
    </div>
  );
}
