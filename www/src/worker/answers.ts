// The answer to each of the page's questions.

import type { Trace } from 'ctf-wasm';
import {
  FilterError,
  type Queries,
  queriesOf,
  type Row,
  RulesError,
  type RulesMistake,
} from 'ctf-wasm/unstable';
import type { Answer, Question, Status, Target, Topic } from '../protocol.js';
import { compareRuns } from './comparison.js';
import { exportFile } from './export.js';
import { FigureCalculator } from './figures.js';
import { extremeTime, firstInLane } from './lane-search.js';
import { applyPrograms } from './names.js';
import { threadsOf } from './row-threads.js';
import type { Scheduler } from './scheduler.js';
import type { StreamProgress } from './stream-progress.js';

/** In the overview, this saves reading the whole of a trace of millions of events again. */
const BLUR_PIXELS = 8;

export type Answerers = {
  readonly [Name in Topic]: (
    question: Question<Name>,
    signal: AbortSignal,
  ) => Answer<Name> | Promise<Answer<Name>>;
};

function mistakeOf(cause: unknown): RulesMistake {
  if (!(cause instanceof RulesError)) throw cause;
  const { line, column, message } = cause;
  return { line, column, message: message.replace(/^line \d+: /, '') };
}

async function locate(
  queries: Queries,
  target: Target,
  signal: AbortSignal,
): Promise<Row | undefined> {
  const first = async (stretch: Parameters<Queries['read']>[0]) =>
    (await queries.read(stretch, 1, { signal }))[0];
  if ('number' in target)
    return (await queries.rows(target.number, target.number + 1, { signal }))[0];
  if ('file' in target) {
    const from = await queries.markNear(target.file, target.offset, { signal });
    return from === undefined ? undefined : first({ from });
  }
  if ('after' in target) {
    return first({ from: target.after && queries.markAfter(target.after), filter: target.filter });
  }
  if ('before' in target)
    return first({ until: target.before, filter: target.filter, order: 'reverse' });
  if ('sinceNs' in target) {
    const { sinceNs, filter } = target;
    return first({ from: sinceNs === undefined ? undefined : queries.markAt(sinceNs), filter });
  }
  const { timeNs, isNearest } = target;
  const mark = queries.markAt(timeNs);
  const next = await first({ from: mark });
  if (next && !isNearest) return next;
  const previous = await first({ until: mark, order: 'reverse' });
  if (next?.timeNs === undefined || previous?.timeNs === undefined) return next ?? previous;
  return next.timeNs - timeNs <= timeNs - previous.timeNs ? next : previous;
}

export function answerers(
  trace: Trace,
  scheduler: Scheduler,
  progress: StreamProgress | undefined,
  tell: (status: Status) => void,
): Answerers {
  const queries = queriesOf(trace);
  const calculator = new FigureCalculator(trace, scheduler, progress);
  const turn = () => scheduler.untilUnheld();
  return {
    async page({ filter, isHiding, first, end }, signal) {
      if (filter && isHiding) {
        const rows = await scheduler.matches(filter).rows(first, end, { signal });
        return { first, rows, matching: [] };
      }
      const rows = await (first > 0
        ? queries.rows(first, end, { signal })
        : queries.read({}, end, { signal }));
      const [from, last] = [rows[0]?.mark, rows.at(-1)?.mark];
      const stretch = filter && last && { filter, from, until: queries.markAfter(last) };
      const matching = stretch ? await queries.read(stretch, rows.length, { signal }) : [];
      return { first, rows, matching: matching.map((row) => row.mark) };
    },
    position: ({ filter, isHiding, mark }, signal) =>
      (filter && isHiding ? scheduler.matches(filter) : queries).countBefore(mark, { signal }),
    async locate(target, signal) {
      if (!('number' in target && target.filter)) return locate(queries, target, signal);
      const { filter, number } = target;
      return (await scheduler.matches(filter).rows(number, number + 1, { signal }))[0];
    },
    wholeRows: ({ from, count, filter }, signal) =>
      queries.read({ from, filter: filter || undefined, isWhole: true }, count, { signal }),
    async isMatch({ mark: from, filter }, signal) {
      const stretch = { from, until: queries.markAfter(from), filter };
      return (await queries.read(stretch, 1, { signal })).length > 0;
    },
    threads: (events, signal) => threadsOf(queries, scheduler, events, signal),
    firstInLane({ serial, ...search }, signal) {
      const analysis = scheduler.analysis(serial);
      return analysis && firstInLane(analysis, search, signal);
    },
    extreme({ serial, ...search }, signal) {
      const analysis = scheduler.analysis(serial);
      return analysis ? extremeTime(analysis, search, signal) : search.beginNs;
    },
    placeOf: (instance, signal) => scheduler.current?.placeOf(instance, { signal }),
    diagnosis: (_, signal) =>
      // A page that follows a capture is never quiet.
      queries.diagnose(scheduler.mainRules, {
        signal,
        turn: progress ? turn : () => scheduler.untilQuiet(),
      }),
    story: ({ subject, ...range }, signal) =>
      scheduler.current?.story(subject, range, { signal, turn }),
    scatter: ({ subject, ...range }, signal) =>
      scheduler.current?.scatter(subject, range, { signal, turn }),
    flames: (range, signal) => scheduler.current?.flameGraph(range, { signal, turn }),
    async detail({ mark, ...unfolding }, signal) {
      const [row] = await queries.read({ from: mark }, 1, { signal });
      const anatomy = await queries.inspect(mark, unfolding, { signal });
      const number = scheduler.isCounted ? await queries.countBefore(mark, { signal }) : undefined;
      return row && anatomy && { row, anatomy, number };
    },
    density: ({ beginNs: begin, endNs: end, pixels }, signal) =>
      queries.density({ begin, end, pixels, signal }, scheduler.isCounted ? BLUR_PIXELS : pixels),
    async pictures({ lanes, isExact, ...frame }, signal) {
      const pictures = [];
      for (const [serial, ids] of lanes) {
        const [analysis, its] = [scheduler.analysis(serial), { ...frame, lanes: ids }];
        const picture = analysis?.picture(its);
        pictures.push(
          isExact && picture?.isRough && !analysis?.isOutdated
            ? await analysis?.detail(its, { signal })
            : picture,
        );
      }
      return pictures;
    },
    figures: (range, signal) => calculator.figures(range, signal),
    judgements: (question, signal) => calculator.verdicts(question, signal),
    comparison: (question, signal) => compareRuns(trace, question, signal),
    baseline: (rules, signal) => trace.baseline({ rules, signal }),
    async problems({ beginNs: begin, endNs: end }, signal) {
      const { listed, pixels } = await queries.losses({ begin, end, pixels: 1, signal });
      return { listed, count: pixels[0]?.[1] ?? 0 };
    },
    vocabulary: () => queries.vocabulary(),
    metadata: () => queries.metadataTexts(),
    layout: (path) => (queries.paths.includes(path) ? trace.layout(path) : []),
    export: (request, signal) => exportFile(trace, request, signal, tell),
    setFilter(filter) {
      try {
        const warnings = queries.filterWarnings(filter);
        if (filter) scheduler.matches(filter);
        else scheduler.dropMatches();
        return { warnings };
      } catch (cause) {
        if (!(cause instanceof FilterError)) throw cause;
        const { message, column, length, suggestion } = cause;
        return { mistake: { message, column, length, suggestion }, warnings: [] };
      }
    },
    setRules(rules) {
      try {
        const { warnings } = scheduler.start(rules, true);
        scheduler.keepOnly([rules], true);
        return { warnings };
      } catch (cause) {
        const mistake = mistakeOf(cause);
        if (!scheduler.main) scheduler.start('', true);
        return { mistake, warnings: [] };
      }
    },
    setPlots(plots) {
      const mistakes = plots.map((rules) => {
        try {
          return void scheduler.start(rules, false);
        } catch (cause) {
          return mistakeOf(cause);
        }
      });
      scheduler.keepOnly(plots, false);
      return mistakes;
    },
    async setPrograms(programs, signal) {
      const programTroubles = await applyPrograms(trace, programs, signal);
      scheduler.analyseAgain();
      return void tell({ programTroubles });
    },
    setWaitsForSilent: (waits) => void progress?.setWaitsForSilent(waits),
    setPaused: (isPaused) => void scheduler.setPaused(isPaused),
    tryAgain: () => void scheduler.tryAgain(),
  };
}
