// The answers of `ctf stats`, `ctf diagnose` and `ctf why`.

import type { DiagnoseOptions, Diagnosis, Explanation, WhyOptions } from '../api/causes.js';
import type { BaselineOptions } from '../api/comparison.js';
import { rulesOf, textsOf } from '../api/options.js';
import { withRulesErrors } from '../api/rules-error.js';
import type { Statistics, StatisticsOptions } from '../api/statistics.js';
import { TraceError } from '../api/trace-error.js';
import type { Calculation, ComparedRun, Traces } from '../generated/bindings.js';
import type { Conditions } from '../jobs/conditions.js';
import type { Work } from '../jobs/work.js';
import { bindings } from '../wasm/load.js';
import { conditionsOf, learnNames } from './selection.js';

/** As the bindings take them. */
export function questionsOf(options: StatisticsOptions, allowsRelative = true) {
  return {
    rules: rulesOf(options.rules),
    periods: textsOf('periods', options.periods),
    deadlines: textsOf('deadlines', options.deadlines),
    assertions: textsOf('assertions', options.assertions),
    allowUncertain: options.allowUncertain === true,
    figuresOnly: options.figuresOnly === true,
    allowsRelative,
  };
}

async function measure<Result>(
  work: Work,
  asked: ReturnType<typeof questionsOf> & Conditions,
  start: (traces: Traces, questions: unknown) => Calculation,
): Promise<Result> {
  const questions = { ...asked, leftOut: leftOutOf(work) };
  work.check();
  const filters = withRulesErrors(() => bindings().filtersOfStatistics(questions));
  await learnNames(work, questions.rules, filters);
  return analyse(work, (traces) => start(traces, questions));
}

export async function statisticsOf(work: Work, options: StatisticsOptions): Promise<Statistics> {
  const asked = questionsOf(options, false);
  const range = await conditionsOf(work, { begin: options.begin, end: options.end });
  return measure(work, { ...asked, ...range }, (traces, its) => traces.statistics(its));
}

export function baselineOf(work: Work, options: BaselineOptions): Promise<string> {
  return measure(work, questionsOf(options), (traces, its) => traces.baseline(its));
}

export function comparedRunOf(
  work: Work,
  options: BaselineOptions,
  isEarlier: boolean,
): Promise<ComparedRun> {
  return measure(work, questionsOf(options), (traces, its) => traces.comparedRun(its, isEarlier));
}

export async function diagnosisOf(work: Work, options: DiagnoseOptions): Promise<Diagnosis> {
  const rules = rulesOf(options.rules);
  await learnNames(work, rules, []);
  return analyse(work, (traces) => traces.diagnose(rules, leftOutOf(work)));
}

export async function explanationOf(work: Work, options: WhyOptions): Promise<Explanation> {
  const { thread, worst, begin, end } = options;
  if (typeof (thread ?? worst) !== 'string' || (thread !== undefined && worst !== undefined)) {
    throw new TypeError('`why` takes either a `thread`, or a `worst` such as `latency(net)`');
  }
  const range = await conditionsOf(work, { begin, end });
  const question = { rules: rulesOf(options.rules), thread, worst, ...range };
  work.check();
  await learnNames(work, question.rules, bindings().filtersOfWhy(question));
  return analyse(work, (traces) => traces.why(question));
}

/** The decoder knows only of the files that it was given. */
function leftOutOf(work: Work): string | undefined {
  const missing = work.decoder.contents.problems.find(
    ({ kind, severity }) => kind === 'file' && severity === 'error',
  );
  return missing && new TraceError(missing).message;
}

function analyse<Result>(work: Work, start: (traces: Traces) => Calculation): Promise<Result> {
  work.reportOpeningErrors();
  const { leftOutRuns } = work.decoder;
  if (leftOutRuns) work.report(leftOutRuns);
  return work.calculate((traces) => withRulesErrors(() => start(traces)));
}
