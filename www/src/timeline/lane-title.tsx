import { formatCount } from '../format.js';
import { useViewer } from '../state/context.js';
import { plotRules } from '../state/rules-text.js';
import { toggled } from '../state/view.js';
import { type Item, isLane } from './layout.js';

const KEPT_CHARACTERS = 12;

interface LaneTitleProps {
  item: Item;
  index: number;
  isActive: boolean;
  onActivate(): void;
}

/** What Enter and Delete do to an item too. */
export function dismissal(
  item: Item,
  { view, change }: ReturnType<typeof useViewer>,
): [label: string, act: () => void] {
  if (!isLane(item))
    return [item.group, () => change({ folded: toggled(view.folded, item.group) })];
  if (item.analysis.isMain) return ['Hide', () => change({ hidden: [...view.hidden, item.key] })];
  return [
    'Remove',
    () => change({ plots: view.plots.filter((plot) => plotRules(plot) !== item.analysis.rules) }),
  ];
}

/** Names often differ only at their ends, so a long one is cut in the middle. */
function withEndInView(title: string) {
  const characters = [...title];
  const end = characters.splice(-KEPT_CHARACTERS).join('');
  return [<span key="start">{characters.join('')}</span>, end];
}

export function LaneTitle({ item, index, isActive, onActivate }: LaneTitleProps) {
  const [verb, dismiss] = dismissal(item, useViewer());
  const common = {
    id: `lane-${index}`,
    'aria-selected': isActive,
    style: { top: `${item.top}px`, height: `${item.height}px` },
    onPointerDown: onActivate,
  };
  if (!isLane(item)) {
    return (
      <div
        role="treeitem"
        tabIndex={-1}
        class="group"
        aria-level={1}
        aria-expanded={!item.isFolded}
        {...common}
      >
        <button type="button" tabIndex={-1} onClick={dismiss}>
          {item.group} <span>{formatCount(item.count)}</span>
        </button>
      </div>
    );
  }
  const { title, group } = item.lane;
  return (
    <div
      role="treeitem"
      tabIndex={-1}
      class="lane"
      aria-level={2}
      aria-label={`${group}: ${title}${item.isSubordinate ? ', spans' : ''}`}
      {...common}
    >
      <span title={title} class={item.isSubordinate ? 'subordinate' : ''}>
        {item.isSubordinate ? 'spans' : withEndInView(title)}
      </span>
      <button
        type="button"
        tabIndex={-1}
        aria-label={`${verb} ${title}`}
        title={verb}
        onClick={dismiss}
      >
        ×
      </button>
    </div>
  );
}
