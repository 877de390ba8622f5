// The figures of `ctf stats`.

import { rulesOf, textsOf } from './options.js';
import { withRulesErrors } from './rules-error.js';
import { conditionsOf } from './selection.js';
import type { Statistics, StatisticsOptions } from './statistics-types.js';
import type { Work } from './work.js';

export async function statisticsOf(work: Work, options: StatisticsOptions): Promise<Statistics> {
  const questions = {
    rules: rulesOf(options.rules),
    periods: textsOf('periods', options.periods),
    assertions: textsOf('assertions', options.assertions),
    allowUncertain: options.allowUncertain === true,
    ...(await conditionsOf(work, options)),
  };
  return work.calculate((traces) => withRulesErrors(() => traces.inquire(questions)));
}
