// The durations of each kind of span.

import type { Durations, Instance, SpanFigures } from 'ctf-wasm';
import { useState } from 'preact/hooks';
import { counted, formatCount } from '../format.js';
import { useDesk } from '../state/desk.js';
import { toggled } from '../state/view.js';
import { FigureTable, Link } from './figure-table.js';

const HEADINGS = ['Count', 'Total', 'Min', 'Median', 'p99', 'Max', 'Histogram', 'Open'];

export function SpanTable({ spans }: { spans: readonly SpanFigures[] }) {
  const { axis, jumpToInstance } = useDesk();
  // With only one kind, its labels are what there is to see.
  const [unfolded, setUnfolded] = useState(spans.length === 1 ? spans.map(({ name }) => name) : []);
  const items = spans.flatMap((span) => [
    { span, isLabel: false },
    ...(unfolded.includes(span.name) ? span.labels : []).map((label) => ({
      span: label,
      isLabel: true,
    })),
  ]);
  const figure = (instance: Instance | undefined) => (
    <td>
      {instance && (
        <Link onClick={() => jumpToInstance(instance)}>
          {axis.formatLength(instance.durationNs, 3)}
        </Link>
      )}
    </td>
  );
  const row = (
    { span: { name, labels, durations, open, firstOpen }, isLabel }: (typeof items)[number],
    index: number,
  ) => (
    <tr key={index} class={isLabel ? 'label' : ''}>
      <th scope="row" title={name}>
        {labels.length > 0 ? (
          <button
            type="button"
            class="fold"
            aria-expanded={unfolded.includes(name)}
            onClick={() => setUnfolded(toggled(unfolded, name))}
          >
            {name}
          </button>
        ) : (
          name
        )}
      </th>
      <td>{formatCount(durations?.count ?? 0)}</td>
      <td>{durations && axis.formatLength(durations.totalNs, 3)}</td>
      {[durations?.min, durations?.median, durations?.p99, durations?.max].map(figure)}
      <td>{durations && <Histogram durations={durations} />}</td>
      <td>
        {firstOpen && (
          <Link
            title="Their start or their end is missing"
            onClick={() => jumpToInstance(firstOpen)}
          >
            {formatCount(open)}
          </Link>
        )}
      </td>
    </tr>
  );
  return <FigureTable caption="Spans" headings={HEADINGS} items={items} row={row} />;
}

/** Heights are logarithmic too, so that one outlier among millions shows. */
function Histogram({ durations: { histogram } }: { durations: Durations }) {
  const { axis, jumpToInstance } = useDesk();
  const most = Math.log1p(Math.max(...histogram.map(({ count }) => count)));
  return (
    <span class="histogram">
      {histogram.map(({ step, count, example }) => {
        const label = `${counted(count, 'span')} of about ${axis.formatLength(example.durationNs, 2)}`;
        const style = {
          '--step': String(step),
          '--height': `${Math.max(15, (100 * Math.log1p(count)) / most)}%`,
        };
        return (
          <button
            key={step}
            type="button"
            tabIndex={-1}
            aria-label={label}
            title={label}
            style={style}
            onClick={() => jumpToInstance(example)}
          />
        );
      })}
    </span>
  );
}
