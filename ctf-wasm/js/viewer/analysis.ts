// Applies rules to all events, for lanes and statistics.

import type { WorkOptions } from '../api/events.js';
import { rulesOf } from '../api/options.js';
import { type RulesMistake, withRulesErrors } from '../api/rules-error.js';
import type { Statistics } from '../api/statistics.js';
import type { Analyser, Calculation, Traces } from '../generated/bindings.js';
import type { Analysis, Frame, Lane, Picture } from './lane-types.js';
import { PendingJob, type StartWork } from './pending-job.js';

type Parts = [Picture['lanes'], Picture['labels'], Picture['losses'], Picture['isRough']];

function pictureOf([lanes, labels, losses, isRough]: Parts): Picture {
  return { lanes, labels, losses, isRough };
}

export class RunningAnalysis extends PendingJob<Analyser> implements Analysis {
  constructor(startWork: StartWork, rules: string, isMain: boolean) {
    super(startWork, (traces) => withRulesErrors(() => traces.analyser(rulesOf(rules), isMain)));
  }

  get warnings(): RulesMistake[] {
    return this.job.warnings();
  }

  get reachedNs(): bigint | undefined {
    return this.job.reached();
  }

  get isAbridged(): boolean {
    return this.job.isAbridged();
  }

  lanes(): Lane[] {
    return this.job.lanes();
  }

  picture(frame: Frame): Picture {
    return pictureOf(this.job.picture(frame));
  }

  async detail(frame: Frame, options: WorkOptions = {}): Promise<Picture> {
    const work = this.startWork(options);
    return pictureOf(await work.calculate((traces) => traces.detail(this.job, frame)));
  }

  story: Analysis['story'] = (subject, { beginNs, endNs }, options) =>
    this.#survey((traces) => traces.story(this.job, subject, beginNs, endNs), options);

  scatter: Analysis['scatter'] = (subject, { beginNs, endNs }, options) =>
    this.#survey((traces) => traces.scatter(this.job, subject, beginNs, endNs), options);

  flameGraph: Analysis['flameGraph'] = ({ beginNs, endNs }, options) =>
    this.#survey((traces) => traces.flameGraph(this.job, beginNs, endNs), options);

  placeOf: Analysis['placeOf'] = ({ event, beginNs, durationNs }, options) =>
    this.#survey(
      (traces) => traces.laneOfInstance(this.job, event, beginNs + BigInt(durationNs)),
      options,
    );

  threadsOf: Analysis['threadsOf'] = (events, options) =>
    this.#survey((traces) => traces.threadsOfEvents(this.job, Float64Array.from(events)), options);

  #survey<Result>(start: (traces: Traces) => Calculation, options: WorkOptions = {}) {
    return this.startWork(options).calculate<Result>(start);
  }

  statisticsSoFar(): Statistics {
    return this.job.statistics();
  }

  async statistics(
    range?: { readonly beginNs: bigint; readonly endNs: bigint },
    options: WorkOptions = {},
  ): Promise<Statistics> {
    if (!range) {
      await this.advance(Infinity, options);
      return this.job.statistics();
    }
    const { beginNs, endNs } = range;
    await this.advanceUntil(() => (this.reachedNs ?? endNs) > endNs, { signal: options.signal });
    return this.startWork(options).calculate((traces) =>
      traces.rangeStatistics(this.job, beginNs, endNs),
    );
  }
}
