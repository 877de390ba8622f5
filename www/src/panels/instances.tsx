// Single instances of spans, each of which leads to its time.

import type { PlacedInstance, SpanFigures } from 'ctf-wasm';
import { withHex } from '../format.js';
import { useViewer } from '../state/context.js';
import { FigureTable, InstanceLink } from './figure-table.js';

export const LISTED_PER_SPAN = 3;

export function LongestTable({ spans }: { spans: readonly SpanFigures[] }) {
  const items = spans.flatMap(({ name, durations, longestUncertain }) => {
    const first = (all: readonly PlacedInstance[], title: string) =>
      all.slice(0, LISTED_PER_SPAN).map((instance) => ({ title, instance }));
    return [
      ...first(durations?.longest ?? [], name),
      ...first(longestUncertain, `${name}, across a gap`),
    ];
  });
  return <InstanceTable caption="Longest" items={items} />;
}

interface InstanceTableProps {
  caption: string;
  items: readonly { readonly title: string; readonly instance: PlacedInstance }[];
}

export function InstanceTable({ caption, items }: InstanceTableProps) {
  const { axis } = useViewer();
  const row = ({ title, instance }: (typeof items)[number], index: number) => {
    const where = [...new Set([instance.label, instance.lane])]
      .filter((its) => its && its !== title)
      .join(', ');
    return (
      <tr key={index}>
        <th scope="row" title={title}>
          {withHex(title)}
        </th>
        <td>
          <InstanceLink instance={instance} />
        </td>
        <td>{axis.formatMoment(axis.offsetOf(instance.beginNs))}</td>
        <td class="words" title={where}>
          {withHex(where)}
        </td>
      </tr>
    );
  };
  return (
    <FigureTable
      caption={caption}
      headings={['Duration', 'Begins at', 'Where']}
      items={items}
      row={row}
    />
  );
}
