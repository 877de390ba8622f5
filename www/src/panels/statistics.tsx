// Figures for the whole trace, or for the time between the markers.

import type { ClassName, ThreadFigures } from 'ctf-wasm';
import { counted, formatCount, formatRate, withHex } from '../format.js';
import { extentOf, growthOf, SilentStreams } from '../live/coverage.js';
import { mainAnalysis } from '../main-analysis.js';
import { useViewer } from '../state/context.js';
import { useRenewed } from '../state/use-renewed.js';
import { Assertions } from './assertions.js';
import { FigureTable, InstanceLink, Link, Share } from './figure-table.js';
import { LongestTable } from './instances.js';
import { LossNote, UnknownCpuTable } from './missing.js';
import { PeriodTable } from './periods.js';
import { SpanTable } from './span-figures.js';

export function StatisticsPanel() {
  const { client, status, view, axis, change, jump } = useViewer();
  const { totals } = status;
  const selection =
    view.selection && view.selection.end > view.selection.begin ? view.selection : undefined;
  const range = selection && axis.timesOf(selection);
  const main = mainAnalysis(status.analyses);
  const isSeen =
    main?.isFinished || (range && main?.reachedNs !== undefined && main.reachedNs > range.endNs);
  const { isGrowing, canAsk, edge } = growthOf(status, range);
  // A capture's analysis finishes many times, so only the time that it has reached shows progress.
  const isBeyond = typeof edge === 'bigint' && (main?.reachedNs ?? edge) > edge;
  const seenNs = status.capture && !isBeyond && main?.reachedNs;
  const { value, isFresh, error } = useRenewed(
    canAsk ? (signal) => client.ask('figures', range, signal) : undefined,
    [range?.beginNs, range?.endNs, canAsk, status.reach?.waitsForSilent],
    [totals?.isComplete, status.isPaused, main?.serial, isSeen, seenNs, edge],
    isGrowing,
  );
  // The figures of an earlier range must not be shown as those of this one.
  const { counts, statistics, coverage } = (error === undefined && value) || {};
  const whole = totals?.endNs === undefined ? 0 : Number(totals.endNs - (totals.beginNs ?? 0n));
  const length = statistics?.durationNs ?? (selection ? selection.end - selection.begin : whole);
  const spans = statistics?.spans ?? [];
  const latencies = (statistics?.threads ?? [])
    .map(({ latency }) => latency)
    .filter(
      ({ durations, open, uncertain, unknown }) => durations || open + uncertain + unknown > 0,
    );
  const isAmbiguous = status.opened.dialects.length > 1;

  /** The time of the range for which one of several traces was recorded. */
  const lengthOf = (trace: string) => {
    const own = isAmbiguous && totals?.traces.find(({ path }) => path === trace);
    if (!own || !totals) return length;
    const from = statistics?.beginNs ?? range?.beginNs ?? totals.beginNs ?? own.beginNs;
    return Math.min(length, Number(own.endNs - from)) - Math.max(0, Number(own.beginNs - from));
  };

  const threadRow = ({ name, share, runningNs, turns, longest }: ThreadFigures, index: number) => (
    <tr key={index}>
      <th scope="row" title={name}>
        {withHex(name)}
      </th>
      <td>
        <Share share={share} />
      </td>
      <td>{axis.formatLength(runningNs)}</td>
      <td>{formatCount(turns)}</td>
      <td>{turns > 0 && <InstanceLink instance={longest} />}</td>
    </tr>
  );
  const countRow = (
    title: string,
    filter: string,
    trace: string,
    events: number,
    index: number,
  ) => {
    const first = {
      sinceNs: range?.beginNs,
      filter: isAmbiguous ? `${filter} and event.trace == ${JSON.stringify(trace)}` : filter,
    };
    return (
      <tr key={index}>
        <th scope="row" title={`${title} in ${trace}`}>
          {title} {isAmbiguous && <span class="key">{trace}</span>}
        </th>
        <td>
          <Link title="Go to the first" onClick={() => jump(first)}>
            {formatCount(events)}
          </Link>
        </td>
        <td>{formatRate(events, lengthOf(trace), '/s')}</td>
        <td>
          <Share share={events / (counts?.events || 1)} />
        </td>
      </tr>
    );
  };
  const classRow = ({ name, id, trace, events }: ClassName & { events: number }, index: number) =>
    countRow(
      name ?? `id ${id}`,
      name === undefined ? `event.id == ${id}` : `name == ${JSON.stringify(name)}`,
      trace,
      events,
      index,
    );

  return (
    <div class="panel scrolling statistics" aria-busy={!(isFresh && (statistics || coverage))}>
      <p>
        <strong>
          {selection ? 'Between the markers' : coverage || isGrowing ? 'Capture' : 'Whole trace'}
        </strong>
        {coverage && ` ${extentOf(coverage, axis)}`}
        {counts && `: ${counted(counts.events, 'event')}`}
        {counts &&
          length > 0 &&
          ` in ${axis.formatLength(length)}, ${formatRate(counts.events, length, '/s')}. `}
        {selection ? (
          <Link onClick={() => change({ selection: undefined })}>Whole trace</Link>
        ) : (
          axis.hasTimes && <span class="key">Drag on the ruler to select a range.</span>
        )}
      </p>
      <SilentStreams />
      {error && <p class="advice error">{error}</p>}
      {counts && !statistics && !coverage && (
        <p class="key">Threads and spans follow when all lanes have been found.</p>
      )}
      {statistics && <LossNote statistics={statistics} />}
      <Assertions range={range} />
      <div class={isFresh ? '' : 'stale'}>
        <FigureTable
          caption="Threads"
          headings={['Share of a CPU', 'Running', 'Turns', 'Longest']}
          items={statistics?.threads ?? []}
          row={threadRow}
        />
        <UnknownCpuTable cpus={statistics?.unknownCpus ?? []} />
        {statistics && <SpanTable caption="Spans" spans={spans} />}
        <SpanTable caption="Latency" spans={latencies} />
        <LongestTable
          spans={[
            ...spans,
            ...latencies.map((its) => ({ ...its, name: `latency of ${its.name}` })),
          ]}
        />
        <FigureTable
          caption="Events"
          headings={['Count', 'Rate', 'Share']}
          items={counts?.classes ?? []}
          row={classRow}
        />
        <PeriodTable classes={statistics?.classes ?? []} />
        <FigureTable
          caption="Streams"
          headings={['Count', 'Rate', 'Share']}
          items={counts?.streams.filter(({ events }) => events > 0) ?? []}
          row={({ name, trace, events }, index) =>
            countRow(name, `event.stream == ${JSON.stringify(name)}`, trace, events, index)
          }
        />
      </div>
    </div>
  );
}
