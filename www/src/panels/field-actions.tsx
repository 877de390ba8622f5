// What can be done with a field of the event at the cursor.

import { CopyButton } from '../controls/copy.js';
import type { Detail } from '../protocol.js';
import { useViewer } from '../state/context.js';
import { type Plot, toggled } from '../state/view.js';
import { fieldColumnKey, fieldText, nameOf } from '../table/columns.js';
import type { Entry } from './field-tree.js';

const shortPath = (path: string) => path.replace(/^\w+\./, '');

export function FieldActions({ entry: { node, names }, detail }: { entry: Entry; detail: Detail }) {
  const { client, view, axis, change } = useViewer();
  const { path, value, name, foldedLength } = node;
  const hasText =
    names !== undefined && path !== undefined && (node.depth > 0 || value !== undefined);

  async function wholeText(): Promise<string> {
    if ((value && foldedLength === undefined) || !names) return value?.text ?? '';
    const [row] = await client.ask('wholeRows', { from: detail.row.mark, count: 1, filter: '' });
    return (row && fieldText(row, names)) ?? '';
  }

  const copy = (value || hasText) && <CopyButton what={name} text={wholeText} />;
  if (!path) return <span class="actions">{copy}</span>;
  const when = detail.anatomy.classFilter;
  const others = view.plots.filter((plot) => plot.when !== when || plot.field !== path);
  const isPlotted = others.length < view.plots.length;
  const plot = { name: `${nameOf(detail.row)}.${shortPath(path)}`, when, field: path };
  const column = fieldColumnKey(names ?? []);
  const button = (label: string, sign: string, isOn: boolean | undefined, act: () => void) => (
    <button type="button" aria-label={label} title={label} aria-pressed={isOn} onClick={act}>
      {sign}
    </button>
  );
  return (
    <span class="actions">
      {value &&
        axis.hasTimes &&
        button(`Plot ${name}`, '∿', isPlotted, () =>
          change({ plots: isPlotted ? others : [...others, plot] }),
        )}
      {hasText &&
        button(`Column for ${name}`, '▥', view.columns.includes(column), () =>
          change({ columns: toggled(view.columns, column) }),
        )}
      {value?.literal &&
        button(`Filter by ${name}`, '=', undefined, () =>
          change({ filter: `${path} == ${value.literal}`, tab: 'events' }),
        )}
      {copy}
    </span>
  );
}

/** For each plot of this event's class, the choice of a field to split it by. */
export function PlotSplits({ detail: { anatomy } }: { detail: Detail }) {
  const { view, change } = useViewer();
  const paths = [...anatomy.event.nodes, ...anatomy.packet.nodes].flatMap(
    ({ path, value }) => (value && path) || [],
  );
  const splitBy = (plot: Plot, split: string) =>
    change({
      plots: view.plots.map((its) => (its === plot ? { ...plot, split: split || undefined } : its)),
    });
  const choice = (plot: Plot) => (
    <label key={plot.field} class="split">
      Split the plot of {shortPath(plot.field ?? '')} by
      <select
        value={plot.split ?? ''}
        onChange={(event) => splitBy(plot, event.currentTarget.value)}
      >
        <option value="">nothing</option>
        {[...new Set([...paths, 'event.stream'])]
          .filter((path) => path !== plot.field)
          .map((path) => (
            <option key={path} value={path}>
              {shortPath(path)}
            </option>
          ))}
      </select>
    </label>
  );
  return (
    <>{view.plots.filter(({ when, field }) => field && when === anatomy.classFilter).map(choice)}</>
  );
}
