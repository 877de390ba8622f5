import type { Instance } from 'ctf-wasm';
import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { CopyButton } from '../controls/copy.js';
import { formatCount } from '../format.js';
import { useViewer } from '../state/context.js';
import { linesOf } from '../table/lines.js';

const FIRST_ROWS = 12;

interface FigureTableProps<Item> {
  caption: string;
  headings: readonly string[];
  items: readonly Item[];
  row(item: Item, index: number): ComponentChildren;
  firstRows?: number;
}

/** It lists the first few, and more when asked. */
export function FigureTable<Item>(props: FigureTableProps<Item>) {
  const { caption, headings, items, row, firstRows = FIRST_ROWS } = props;
  const [shown, setShown] = useState(firstRows);
  const table = useRef<HTMLTableElement>(null);
  if (items.length === 0) return null;

  /** Of all rows, which it lists for that. */
  async function text(): Promise<string> {
    setShown(Math.max(shown, items.length));
    await new Promise((resolve) => setTimeout(resolve));
    const rows = [...(table.current?.rows ?? [])].filter(
      ({ classList }) => !classList.contains('drawn'),
    );
    const cellsOf = ({ textContent, colSpan }: HTMLTableCellElement) => [
      textContent ?? '',
      ...Array<string>(colSpan - 1).fill(''),
    ];
    const drawn = headings.indexOf('Histogram') + 1;
    return linesOf(
      rows.map(({ cells }) =>
        [...cells].flatMap(cellsOf).filter((_, place) => !drawn || place !== drawn),
      ),
    );
  }

  return (
    <table ref={table} class="figures" aria-label={caption}>
      <thead>
        <tr>
          <th>
            {caption}
            <CopyButton what="the table" text={text} />
          </th>
          {headings.map((heading) => (
            <th key={heading}>{heading}</th>
          ))}
        </tr>
      </thead>
      <tbody>{items.slice(0, shown).map(row)}</tbody>
      {items.length > shown && (
        <tfoot>
          <tr>
            <td colSpan={headings.length + 1}>
              <Link onClick={() => setShown(5 * shown)}>
                {formatCount(items.length - shown)} more…
              </Link>
            </td>
          </tr>
        </tfoot>
      )}
    </table>
  );
}

export function Link({
  title,
  onClick,
  children,
}: {
  title?: string;
  onClick(): void;
  children: ComponentChildren;
}) {
  return (
    <button type="button" class="link" title={title} onClick={onClick}>
      {children}
    </button>
  );
}

/** A duration that leads to where it is. */
export function InstanceLink({ instance }: { instance: Instance }) {
  const { axis, jumpToInstance } = useViewer();
  return (
    <Link onClick={() => jumpToInstance(instance)}>{axis.formatLength(instance.durationNs)}</Link>
  );
}

/** A percentage with a bar. */
export function Share({ share }: { share: number }) {
  return (
    <span class="share" style={{ '--share': `${Math.min(100, 100 * share)}%` }}>
      {(100 * share).toFixed(share > 0 && share < 0.001 ? 3 : 1)}%
    </span>
  );
}
