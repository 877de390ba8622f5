// What is wrong with the traced system, and the stretch of time whose causes are shown.

import type { Diagnosis, Finding } from 'ctf-wasm';
import type { Story, StorySubject } from 'ctf-wasm/unstable';
import { createContext } from 'preact';
import { useContext, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { growthOf } from '../live/coverage.js';
import { mainAnalysis } from '../main-analysis.js';
import type { ViewerContext } from '../state/context.js';
import { useAnswer } from '../state/use-answer.js';
import { between, type Range } from '../state/view.js';
import { type Party, partiesOfExplanation, partiesOfFinding } from './parties.js';

/** A finding that lasts no time is shown with about this many events before it. */
const EVENTS_BEFORE = 20;

export interface Question {
  readonly subject: StorySubject;
  readonly range: Range;
}

export interface Causes {
  /** Absent while it is being made, and in a growing capture until it is asked for. */
  readonly diagnosis: Diagnosis | undefined;
  readonly diagnosisError: string | undefined;
  readonly isDiagnosing: boolean;
  /** Whether the trace has grown since it was diagnosed, or may. */
  readonly isGrowing: boolean;
  readonly finding: Finding | undefined;
  readonly question: Question | undefined;
  readonly story: Story | undefined;
  readonly storyError: string | undefined;
  /** If there are any, the timeline shows only their lanes. */
  readonly parties: readonly Party[] | undefined;
  diagnoseNow(): void;
  showFinding(finding: Finding): void;
  ask(question: Question | undefined): void;
  /** Leaves only the lanes of those in the story. */
  showInvolved(): void;
  showAllLanes(): void;
}

export const SharedCauses = createContext<Causes | undefined>(undefined);

export function useCauses(): Causes {
  return useContext(SharedCauses) as Causes;
}

export function useNewCauses(viewer: ViewerContext): Causes {
  const { client, status, axis, change } = viewer;
  const main = mainAnalysis(status.analyses);
  const { isGrowing } = growthOf(status, undefined);
  const [looks, setLooks] = useState(0);
  // It waits for the lanes, which it would slow down.
  const isDue = isGrowing ? looks > 0 : main?.isFinished === true && !status.isPaused;
  const diagnosed = useAnswer(
    isDue ? (signal) => client.ask('diagnosis', undefined, signal) : undefined,
    [isDue, isGrowing, looks, main?.rules, status.programTroubles],
  );
  const [finding, setFinding] = useState<Finding>();
  const [question, setQuestion] = useState<Question>();
  const [parties, setParties] = useState<readonly Party[]>();
  const [findingsQuestion, setFindingsQuestion] = useState<Question>();
  const told = useAnswer(
    question &&
      ((signal) =>
        client.ask(
          'story',
          { subject: question.subject, ...axis.timesOf(question.range) },
          signal,
        )),
    [question],
  );
  const story = told.isFresh && !told.error ? told.value : undefined;
  const hasThreads = useMemo(
    () => main?.lanes.some(({ role }) => role === 'thread'),
    [main?.lanes],
  );

  useLayoutEffect(() => {
    if (!finding || !story || question !== findingsQuestion) return;
    setParties((old) => old && partiesOfFinding(finding, story.explanation));
  }, [story]);

  // Other rules or names make other lanes and threads.
  useLayoutEffect(() => {
    for (const forget of [setFinding, setQuestion, setParties]) forget(undefined);
  }, [main?.rules, status.programTroubles]);

  function showFinding(its: Finding): void {
    const begin = axis.offsetOf(its.beginNs);
    const range = between(begin, begin + its.durationNs);
    const lead = (axis.extent.end * EVENTS_BEFORE) / (status.totals?.events || 1);
    const isWait = its.durationNs > 0 && its.kind !== 'leak' && its.kind !== 'lock-order';
    const asked = isWait && its.thread ? { subject: { thread: its.thread }, range } : undefined;
    setFinding(its);
    setQuestion(asked);
    setFindingsQuestion(asked);
    setParties(partiesOfFinding(its, undefined));
    change({ selection: its.durationNs > 0 ? range : undefined, tab: 'findings' });
    // Any room before a leak would have the allocations of the boot, beside which it looks flat.
    if (its.kind === 'leak') viewer.moveWindow(() => range);
    else viewer.show(its.durationNs > 0 ? range : { begin: begin - lead, end: begin });
    void viewer.jump({ timeNs: its.beginNs, isNearest: true }, { keepsWindow: true });
  }

  const isMissing = told.isFresh && !told.error && !told.value;
  return {
    diagnosis: diagnosed.isFresh && !diagnosed.error ? diagnosed.value : undefined,
    diagnosisError: diagnosed.error,
    isDiagnosing: isGrowing ? isDue && !diagnosed.isFresh : !diagnosed.isFresh && !status.isPaused,
    ...{ isGrowing, finding, question, story, parties, showFinding },
    storyError:
      told.error ?? (isMissing ? 'The trace does not show whose time this is.' : undefined),
    diagnoseNow: () => setLooks(looks + 1),
    ask: (its) => setQuestion(hasThreads ? its : undefined),
    showInvolved: () => setParties(story && partiesOfExplanation(story.explanation)),
    showAllLanes() {
      setParties(undefined);
      setFinding(undefined);
    },
  };
}
