import type { Problem } from 'ctf-wasm';
import { placeOf } from 'ctf-wasm/unstable';
import { counted, formatLosses, formatSeconds } from '../format.js';
import { useDesk } from '../state/desk.js';

interface PanelProps {
  problems: readonly Problem[];
  onMetadataLine(file: string, line: number): void;
}

export function ProblemPanel({ problems, onMetadataLine }: PanelProps) {
  const { status, jump } = useDesk();
  const { totals } = status;
  const isError = (problem: Problem) => problem.severity === 'error';
  const unlisted = totals?.unlistedProblems ?? 0;
  const losses = totals && formatLosses(totals.losses);

  function visitOf({ file, line, offset }: Problem) {
    if (line !== undefined) return () => onMetadataLine(file, line);
    return offset === undefined
      ? undefined
      : () => void jump({ file, offset }, 'That stream has no events.');
  }

  return (
    <div class="panel scrolling problems">
      <p>
        <strong>
          {problems.length > 0 ? counted(problems.length + unlisted, 'problem') : 'No problems'}
        </strong>
        {losses && `: ${losses}`}
        {!totals?.isComplete && ' so far'}
      </p>
      <ProblemList
        problems={[...problems.filter(isError), ...problems.filter((its) => !isError(its))]}
        visitOf={visitOf}
      />
      {unlisted > 0 && (
        <p>
          Not listed: {counted(unlisted, 'more problem')} of the same kinds. The timeline marks
          every loss.
        </p>
      )}
    </div>
  );
}

interface ListProps {
  problems: readonly Problem[];
  /** What goes to the place of a problem, if anything can. */
  visitOf?(problem: Problem): (() => void) | undefined;
}

export function ProblemList({ problems, visitOf }: ListProps) {
  const item = (problem: Problem, index: number) => {
    const { severity, timeNs, message, excerpt } = problem;
    const place =
      placeOf(problem) + (timeNs === undefined ? '' : `, at ${formatSeconds(timeNs)} s`);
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
        {message}
        {excerpt && <pre>{excerpt}</pre>}
      </li>
    );
  };
  return <ul class="problem-list">{problems.map(item)}</ul>;
}
