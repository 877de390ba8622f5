import type { Problem } from 'ctf-wasm';
import { placeOf } from 'ctf-wasm/unstable';
import { useState } from 'preact/hooks';
import { counted, formatAllLosses } from '../format.js';
import type { Axis } from '../state/axis.js';
import { useViewer } from '../state/context.js';
import { useAnswer } from '../state/use-answer.js';

interface PanelProps {
  problems: readonly Problem[];
  onMetadataLine(file: string, line: number): void;
}

export function ProblemPanel({ problems, onMetadataLine }: PanelProps) {
  const { client, status, axis, window, jump } = useViewer();
  const { totals } = status;
  const isError = (problem: Problem) => problem.severity === 'error';
  const unlisted = totals?.unlistedProblems ?? 0;
  const losses = formatAllLosses(status);
  const [followsView, setFollowsView] = useState(false);
  const range = axis.timesOf(window);
  const inView = useAnswer(
    followsView ? (signal) => client.ask('problems', range, signal) : undefined,
    [followsView, range.beginNs, range.endNs, totals?.isComplete],
  );
  const { listed, count } = (followsView && inView.value) || {
    listed: problems,
    count: problems.length + unlisted,
  };

  function visitOf({ file, line, offset }: Problem) {
    if (line !== undefined) return () => onMetadataLine(file, line);
    return offset === undefined
      ? undefined
      : () => void jump({ file, offset }, { otherwise: 'That stream has no events.' });
  }

  return (
    <div class="panel scrolling problems">
      <p>
        <strong>
          {problems.length > 0
            ? counted(problems.length + unlisted, 'problem')
            : losses
              ? 'Data is missing'
              : 'No problems'}
        </strong>
        {losses && `: ${losses}`}
        {!totals?.isComplete && ' so far'}
      </p>
      {unlisted > 0 && totals?.endNs !== undefined && (
        <label>
          <input
            type="checkbox"
            checked={followsView}
            onChange={() => setFollowsView(!followsView)}
          />{' '}
          List those in the timeline’s window, not only the first of each kind
        </label>
      )}
      <ProblemList
        problems={[...listed.filter(isError), ...listed.filter((its) => !isError(its))]}
        visitOf={visitOf}
        axis={axis}
      />
      {count > listed.length && (
        <p>Not listed: {counted(count - listed.length, 'more problem')}.</p>
      )}
      {inView.error && <p role="alert">{inView.error}</p>}
    </div>
  );
}

interface ListProps {
  problems: readonly Problem[];
  /** The action that jumps to a problem, if it has a place. */
  visitOf?(problem: Problem): (() => void) | undefined;
  /** Without a table, there are no times. */
  axis?: Axis;
}

/** The decoder numbers a damaged event within its file. The table has other numbers, and lacks it. */
function unnumbered(message: string): string {
  return message.replace(/(?<=^|: )event \d+(?= \(`|: )/, 'an event');
}

export function ProblemList({ problems, visitOf, axis }: ListProps) {
  const item = (problem: Problem, index: number) => {
    const { severity, timeNs, message, excerpt } = problem;
    const place =
      placeOf(problem) +
      (timeNs === undefined || !axis ? '' : `, at ${axis.formatMoment(axis.offsetOf(timeNs))}`);
    const visit = visitOf?.(problem);
    return (
      <li key={index} class={severity}>
        <span class="severity">{severity}</span>{' '}
        {place && (
          <span class="place">
            {visit ? (
              <button type="button" class="link" onClick={visit}>
                {place}
              </button>
            ) : (
              place
            )}
            :{' '}
          </span>
        )}
        {unnumbered(message)}
        {excerpt && <pre>{excerpt}</pre>}
      </li>
    );
  };
  return <ul class="problem-list">{problems.map(item)}</ul>;
}
