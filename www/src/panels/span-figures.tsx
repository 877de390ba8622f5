// The durations of each kind of span.

import type { Durations, Instance, SpanFigures } from 'ctf-wasm';
import { Fragment } from 'preact';
import { useState } from 'preact/hooks';
import { counted, formatCount, withHex } from '../format.js';
import { useViewer } from '../state/context.js';
import { toggled } from '../state/view.js';
import { FigureTable, InstanceLink, Link } from './figure-table.js';
import { Scatter } from './scatter.js';

const HEADINGS = [
  'Count',
  'Total',
  'Min',
  'Mean',
  'Median',
  'p99',
  'Max',
  'Jitter',
  'Histogram',
  'Open',
];
const FIGURES = ['totalNs', 'min', 'meanNs', 'median', 'p99', 'max', 'jitterNs'] as const;
const UNKNOWN = 'The trace does not show when the thread became ready';

interface SpanTableProps {
  caption: 'Spans' | 'Latency';
  spans: readonly SpanFigures[];
}

export function SpanTable({ caption, spans }: SpanTableProps) {
  const [scattered, scatter] = useState<string>();
  const { axis, jumpToInstance } = useViewer();
  // With only one kind, its labels are what there is to see.
  const [unfolded, setUnfolded] = useState(spans.length === 1 ? spans.map(({ name }) => name) : []);
  const items = spans.flatMap((span) => [
    { span, isLabel: false },
    ...(unfolded.includes(span.name) ? span.labels : []).map((label) => ({
      span: label,
      isLabel: true,
    })),
  ]);
  const hasUncertain = spans.some(({ uncertain }) => uncertain > 0);
  const hasUnknown = spans.some(({ unknown }) => unknown > 0);
  const figure = (its: Instance | number | undefined) => (
    <td>
      {typeof its === 'number' ? axis.formatLength(its) : its && <InstanceLink instance={its} />}
    </td>
  );
  const tally = (count: number, example: Instance | undefined, title: string) => (
    <td>
      {example && (
        <Link title={title} onClick={() => jumpToInstance(example)}>
          {formatCount(count)}
        </Link>
      )}
    </td>
  );
  const row = (
    {
      span: { name, labels, durations, open, firstOpen, uncertain, longestUncertain, unknown },
      isLabel,
    }: (typeof items)[number],
    index: number,
  ) => (
    <Fragment key={index}>
      <tr class={isLabel ? 'label' : ''}>
        <th scope="row" title={name}>
          {labels.length > 0 ? (
            <button
              type="button"
              class="fold"
              aria-expanded={unfolded.includes(name)}
              onClick={() => setUnfolded(toggled(unfolded, name))}
            >
              {withHex(name)}
            </button>
          ) : (
            withHex(name)
          )}
        </th>
        <td>{formatCount(durations?.count ?? 0)}</td>
        {!durations && unknown > 0 ? (
          <td colSpan={FIGURES.length} class="words" title={UNKNOWN}>
            unknown
          </td>
        ) : (
          FIGURES.map((key) => figure(durations?.[key]))
        )}
        <td>
          {durations && <Histogram durations={durations} />}
          {durations && (
            <button
              type="button"
              class="dots"
              disabled={isLabel}
              aria-label={`Each instance of ${name} over time`}
              title="Each instance over time"
              aria-pressed={!isLabel && scattered === name}
              onClick={() => scatter(scattered === name ? undefined : name)}
            />
          )}
        </td>
        {tally(open, firstOpen, 'Their start or their end is missing')}
        {hasUncertain &&
          tally(uncertain, longestUncertain[0], 'They cross a gap, and are in no other figure')}
        {hasUnknown && <td title={UNKNOWN}>{unknown > 0 && formatCount(unknown)}</td>}
      </tr>
      {!isLabel && scattered === name && (
        <tr class="drawn">
          <td colSpan={headings.length + 1}>
            <Scatter
              name={name}
              subject={caption === 'Spans' ? { span: name } : { latency: name }}
            />
          </td>
        </tr>
      )}
    </Fragment>
  );
  const headings = HEADINGS.concat(hasUncertain ? 'Uncertain' : [], hasUnknown ? 'Unknown' : []);
  return <FigureTable caption={caption} headings={headings} items={items} row={row} />;
}

/** Heights are logarithmic too, so that one outlier among millions shows. */
function Histogram({ durations: { histogram } }: { durations: Durations }) {
  const { axis, jumpToInstance } = useViewer();
  const most = Math.log1p(Math.max(...histogram.map(({ count }) => count)));
  return (
    <span class="histogram">
      {histogram.map(({ step, count, example }) => {
        const label = `${counted(count, 'span')} of about ${axis.formatLength(example.durationNs)}`;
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
