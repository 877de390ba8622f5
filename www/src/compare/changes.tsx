// The tables of a comparison.

import type { Change, ChangedFinding, Comparison, Unit } from 'ctf-wasm';
import { formatDuration } from 'ctf-wasm/unstable';
import { Fragment } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatBytes, formatRate, formatValue, withHex } from '../format.js';
import { FigureTable } from '../panels/figure-table.js';
import { LargeOverlay, SmallOverlay } from './overlay.js';

const HEADINGS = ['Before', 'After', 'Change', 'Margin', 'Histogram'];
const TEXTS: Record<Unit, (value: number) => string> = {
  ns: (value) => formatDuration(value),
  share: (value) => `${(100 * value).toFixed(2)}%`,
  hz: (value) => formatRate(value, 1e9, '/s'),
  bytes: formatBytes,
  number: (value) => formatValue(Number(value.toPrecision(6))),
};
const FINDINGS: Record<ChangedFinding['change'], [word: string, tone: string]> = {
  new: ['new', 'error'],
  unknown: ['in one run', 'warning'],
  gone: ['gone', 'passed'],
  kept: ['in both', 'warning'],
};

function sizeOf({ before, after }: Change): string {
  if (before === undefined || after === undefined) return after === undefined ? 'gone' : 'new';
  const percent = before === after ? 0 : (100 * (after - before)) / Math.abs(before);
  return Number.isFinite(percent) ? `${percent < 0 ? '' : '+'}${percent.toFixed(1)}%` : 'from 0';
}

export function ChangedFindings({ findings }: Pick<Comparison, 'findings'>) {
  return findings.map(({ change, kind, text, doubt }, index) => (
    <p key={index} class={`advice ${FINDINGS[change][1]}`}>
      <strong>{FINDINGS[change][0]}</strong> {kind}: {text}.
      {doubt && ` The other run may have it too: ${doubt}.`}
    </p>
  ));
}

export function ChangeTables({ changes, overlays }: Pick<Comparison, 'changes' | 'overlays'>) {
  const bySubject = useMemo(() => new Map(overlays.map((its) => [its.subject, its])), [overlays]);
  const overlayOf = ({ subject }: Change) => bySubject.get(subject ?? '');
  const significant = changes.filter((change) => change.significant);
  const [chosen, choose] = useState<string>();
  const shown = chosen ?? significant.find(overlayOf)?.figure;

  function row(change: Change) {
    const { figure, unit, before, after, margin, doubt } = change;
    const [overlay, isShown] = [overlayOf(change), figure === shown];
    const cell = (value?: number) => <td>{value === undefined ? '–' : TEXTS[unit](value)}</td>;
    return (
      <Fragment key={figure}>
        <tr>
          <th title={doubt ? `${figure}: ${doubt}` : figure}>
            {withHex(figure)}
            {doubt && <span class="key"> uncertain</span>}
          </th>
          {cell(before)}
          {cell(after)}
          <td>{sizeOf(change)}</td>
          {cell(margin)}
          <td>
            {overlay && (
              <SmallOverlay
                {...{ overlay, isShown }}
                onClick={() => choose(isShown ? '' : figure)}
              />
            )}
          </td>
        </tr>
        {overlay && isShown && (
          <tr class="drawn">
            <td colSpan={HEADINGS.length + 1}>
              <LargeOverlay overlay={overlay} />
            </td>
          </tr>
        )}
      </Fragment>
    );
  }

  const others = changes.filter((change) => !change.significant);
  return (
    <>
      {significant.length === 0 && (
        <p>No figure differs by more than the runs vary within themselves.</p>
      )}
      <FigureTable
        caption="Significant changes"
        headings={HEADINGS}
        items={significant}
        row={row}
      />
      <FigureTable caption="Not significant" headings={HEADINGS} items={others} row={row} />
    </>
  );
}
