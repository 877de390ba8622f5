import type { ComponentChildren } from 'preact';
import { useCauses } from '../causes/causes.js';
import { type OnInput, OpenButtons } from '../controls/file-button.js';
import { counted, formatAllLosses, formatBytes, formatLength } from '../format.js';
import { useViewer } from '../state/context.js';
import { toggleTheme, useIsDark } from '../state/theme.js';

interface HeaderProps {
  title: string;
  onInput: OnInput | undefined;
  onHelp?(): void;
  /** Buttons beside those that open. */
  tools?: ComponentChildren;
  children?: ComponentChildren;
}

export function Header({ title, onInput, onHelp, tools, children }: HeaderProps) {
  const theme = useIsDark() ? 'Light theme' : 'Dark theme';
  return (
    <header>
      <h1>{title}</h1>
      {children}
      <div class="tools">
        {onInput && <OpenButtons onInput={onInput} />}
        {tools}
        <button type="button" class="icon" aria-label={theme} title={theme} onClick={toggleTheme}>
          ◐
        </button>
        {onHelp && (
          <button type="button" class="icon" aria-label="Keys" title="Keys (?)" onClick={onHelp}>
            ?
          </button>
        )}
      </div>
    </header>
  );
}

export function Summary() {
  const { opened, totals } = useViewer().status;
  const { dialects, streamCount, head } = opened;
  const {
    events = head.length,
    beginNs,
    endNs,
    isComplete = false,
    bytes = opened.bytes,
  } = totals ?? {};
  const facts = [
    counted(events, 'event') + (isComplete ? '' : ' so far'),
    beginNs !== undefined && endNs !== undefined && formatLength(endNs - beginNs),
    dialects.length > 1 && counted(dialects.length, 'trace'),
    totals?.isComplete && events > 0 && beginNs === undefined && 'no times, so no timeline',
    counted(streamCount, 'stream'),
    formatBytes(bytes),
    ...new Set(dialects),
  ];
  return (
    <div class="summary" role="status" aria-busy={!isComplete}>
      {facts.filter(Boolean).join(' · ')}
    </div>
  );
}

/** The long work that is under way, if any. */
export function Working() {
  const { status, client } = useViewer();
  const { totals, matches, analyses = [], isPaused } = status;
  const { diagnosis, diagnosisError, isGrowing } = useCauses();
  const awaitsDiagnosis = !diagnosis && diagnosisError === undefined && !isGrowing;
  const analysis = analyses.findLast((its) => !its.isFinished);
  const [label, progress] = !totals?.isComplete
    ? ['Counting events', totals?.progress ?? 0]
    : matches?.isFinished === false
      ? ['Finding matches', matches.progress]
      : analysis
        ? ['Finding lanes', analysis.progress]
        : [awaitsDiagnosis ? 'Diagnosing' : undefined, undefined];
  if (label === undefined || status.failedRead !== undefined) return null;
  return (
    <div class="working">
      {isPaused ? 'Stopped' : label}
      <progress
        key={label}
        {...(progress !== undefined && { value: progress })}
        aria-label={label}
      />
      <button type="button" onClick={() => client.ask('setPaused', !isPaused)}>
        {isPaused ? 'Resume' : 'Cancel'}
      </button>
    </div>
  );
}

interface WarningBarProps {
  title: string;
  text: string;
  action: string;
  onClick(): void;
}

/** A line across the page that leads to a remedy. */
export function WarningBar({ title, text, action, onClick }: WarningBarProps) {
  return (
    <button type="button" class="warning-bar" title={text} onClick={onClick}>
      <strong>{title}</strong> <span>{text}</span> <u>{action}</u>
    </button>
  );
}

/** No count or figure is finished while this shows. */
export function FailedReadBar() {
  const { status, client } = useViewer();
  if (status.failedRead === undefined) return null;
  return (
    <div class="failed-read" role="alert">
      <strong>A read failed.</strong> <span>{status.failedRead}</span>
      <button type="button" onClick={() => client.ask('tryAgain', undefined)}>
        Try again
      </button>
    </div>
  );
}

/** A line that cannot be missed, if anything was lost or could not be read. */
export function LossBar({ errors }: { errors: number }) {
  const { status, change } = useViewer();
  const losses = formatAllLosses(status);
  if (!losses && errors === 0) return null;
  return (
    <button type="button" class="loss-bar" onClick={() => change({ tab: 'problems' })}>
      <strong>{losses ? 'Data is missing:' : 'Something could not be read:'}</strong>{' '}
      {losses || counted(errors, 'error')}
      <span>Show problems</span>
    </button>
  );
}
