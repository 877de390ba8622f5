import type { Problem } from 'ctf-wasm';
import { placeOf, type Totals } from 'ctf-wasm/unstable';
import { counted, formatLosses, formatSeconds } from '../format.js';

interface PanelProps {
  problems: readonly Problem[];
  totals: Totals | undefined;
}

/** A line that cannot be missed, which opens by itself if something could not be read. */
export function ProblemPanel({ problems, totals }: PanelProps) {
  if (problems.length === 0) return null;
  const errors = problems.filter((problem) => problem.severity === 'error');
  const others = problems.filter((problem) => problem.severity !== 'error');
  const unlisted = totals?.unlistedProblems ?? 0;
  const losses = totals && formatLosses(totals.losses);
  return (
    <details class={`problems ${errors.length > 0 ? 'error' : 'warning'}`} open={errors.length > 0}>
      <summary>
        <strong>{counted(problems.length + unlisted, 'problem')}</strong>
        {losses && `: ${losses}`}
      </summary>
      <div class="scrolling">
        <ProblemList problems={[...errors, ...others]} />
        {unlisted > 0 && <p>Not listed: {counted(unlisted, 'more problem')} of the same kinds.</p>}
      </div>
    </details>
  );
}

export function ProblemList({ problems }: { problems: readonly Problem[] }) {
  return <ul class="problem-list">{problems.map(problemItem)}</ul>;
}

function problemItem(problem: Problem) {
  const { severity, timeNs, message, excerpt } = problem;
  const time = timeNs === undefined ? '' : `, at ${formatSeconds(timeNs)} s`;
  const place = placeOf(problem) + time;
  return (
    <li class={severity}>
      <span class="severity">{severity}</span> {place && <span class="place">{place}: </span>}
      {message}
      {excerpt && <pre>{excerpt}</pre>}
    </li>
  );
}
