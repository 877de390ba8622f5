// The figures of `ctf stats`.

import { rulesOf, textsOf } from '../api/options.js';
import { withRulesErrors } from '../api/rules-error.js';
import type { Statistics, StatisticsOptions } from '../api/statistics.js';
import { TraceError } from '../api/trace-error.js';
import type { Work } from '../jobs/work.js';
import { conditionsOf } from '../reading/selection.js';

export async function statisticsOf(work: Work, options: StatisticsOptions): Promise<Statistics> {
  // The decoder knows only of the files that it was given.
  const missing = work.decoder.contents.problems.find(
    ({ kind, severity }) => kind === 'file' && severity === 'error',
  );
  const questions = {
    rules: rulesOf(options.rules),
    periods: textsOf('periods', options.periods),
    assertions: textsOf('assertions', options.assertions),
    allowUncertain: options.allowUncertain === true,
    leftOut: missing && new TraceError(missing).message,
    ...(await conditionsOf(work, options)),
  };
  work.reportOpeningErrors();
  const { leftOutRuns } = work.decoder;
  if (leftOutRuns) work.report(leftOutRuns);
  return work.calculate((traces) => withRulesErrors(() => traces.statistics(questions)));
}
