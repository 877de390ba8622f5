// The time from each event to the next of its name.

import type { ClassFigures } from 'ctf-wasm';
import { useViewer } from '../state/context.js';
import { FigureTable, InstanceLink } from './figure-table.js';

export function PeriodTable({ classes }: { classes: readonly ClassFigures[] }) {
  const { axis } = useViewer();
  const items = classes.flatMap(({ name, period }) => (period ? { name, ...period } : []));
  const row = ({ name, min, meanNs, max, jitterNs }: (typeof items)[number], index: number) => (
    <tr key={index}>
      <th scope="row" title={name}>
        {name}
      </th>
      <td>
        <InstanceLink instance={min} />
      </td>
      <td>{axis.formatLength(meanNs)}</td>
      <td>
        <InstanceLink instance={max} />
      </td>
      <td>{axis.formatLength(jitterNs)}</td>
    </tr>
  );
  return (
    <FigureTable
      caption="Periods"
      headings={['Min', 'Mean', 'Max', 'Jitter']}
      items={items}
      row={row}
    />
  );
}
