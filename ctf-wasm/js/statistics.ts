// The figures of `ctf stats`.

import { rulesOf, textsOf } from './options.js';
import { withRulesErrors } from './rules-error.js';
import { conditionsOf } from './selection.js';
import type { Statistics, StatisticsOptions } from './statistics-types.js';
import { TraceError } from './trace-error.js';
import type { Work } from './work.js';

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
  work.report(work.decoder.leftOutRuns);
  return work.calculate((traces) => withRulesErrors(() => traces.inquire(questions)));
}
