// The page with a trace open.

import { useEffect, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { SharedCauses, useNewCauses } from '../causes/causes.js';
import type { Client } from '../client.js';
import { ComparePanel } from '../compare/panel.js';
import type { OnInput } from '../controls/file-button.js';
import { formatCount } from '../format.js';
import { CaptureBar } from '../live/capture-bar.js';
import type { Input } from '../opening/input.js';
import { DetailPanel } from '../panels/detail.js';
import { FindingsButton, FindingsPanel } from '../panels/findings.js';
import { FlamesPanel } from '../panels/flames.js';
import { MetadataPanel } from '../panels/metadata.js';
import { ProblemPanel } from '../panels/problems.js';
import { RulesPanel } from '../panels/rules.js';
import { StatisticsPanel } from '../panels/statistics.js';
import { Why } from '../panels/why.js';
import { SharedViewer, useNewViewer, type ViewerContext } from '../state/context.js';
import { plotRules } from '../state/rules-text.js';
import { useAnswer } from '../state/use-answer.js';
import { type Change, TABS, type Tab, type View } from '../state/view.js';
import { EventsPanel } from '../table/events-panel.js';
import { Timeline } from '../timeline/timeline.js';
import { ClocksBar, ClocksDialog } from './clocks.js';
import { ExportButton } from './export.js';
import { FailedReadBar, Header, LossBar, Summary, Working } from './header.js';
import { Keys, showKeys } from './keys.js';
import { NamesBar, NamesDialog, type ProgramProps, useNames } from './names.js';
import { Splitter } from './splitter.js';

interface WorkspaceProps extends ProgramProps {
  input: Input;
  client: Client;
  status: ViewerContext['status'];
  view: View;
  change: Change;
  /** Whether the user has just moved the clocks, and waits to see what came of it. */
  isRetimed: boolean;
  onInput: OnInput;
  onRun(run: number): void;
}

export function Workspace(props: WorkspaceProps) {
  const { input, client, status, view, change, programs, setPrograms, onInput, onRun } = props;
  const viewer = useNewViewer(client, status, view, change);
  const causes = useNewCauses(viewer);
  const [share, setShare] = useState(56);
  const [dialog, showDialog] = useState<'names' | 'clocks' | undefined>(
    props.isRetimed ? 'clocks' : undefined,
  );
  const [shownLine, showLine] = useState<{ file: string; line: number }>();
  const { opened, totals } = status;
  const problems = useMemo(
    () => [...input.problems, ...opened.problems, ...(totals?.problems ?? [])],
    [input, opened, totals],
  );
  const problemCount = problems.length + (totals?.unlistedProblems ?? 0);
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const hasOnlyErrors = errors > 0 && totals?.isComplete === true && totals.events === 0;
  const rules = useAnswer(() => client.ask('setRules', view.rules), [view.rules]).value;
  const plotMistakes = useAnswer(
    () => client.ask('setPlots', view.plots.map(plotRules)),
    [view.plots],
  ).value;
  useNames(viewer, programs);
  const hasClocks =
    !input.live && (opened.paths.length > 1 || opened.hasArrivals || view.timing !== undefined);

  // The rest waits a frame, so that the first events are not held up by it.
  const [isRestShown, showRest] = useState(false);
  useEffect(() => showRest(true), []);

  useLayoutEffect(() => {
    if (hasOnlyErrors) change({ tab: 'problems' });
  }, [hasOnlyErrors, change]);

  useLayoutEffect(() => {
    if (rules?.mistake) change({ tab: 'rules' });
  }, [rules, change]);

  useLayoutEffect(() => {
    const mistake = plotMistakes?.find(Boolean);
    if (mistake) viewer.say(`A plot cannot be drawn: ${mistake.message.split('\n')[0]}`);
  }, [plotMistakes, viewer.say]);

  function onTabKey({ key }: KeyboardEvent) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const tab = step && TABS.at((TABS.indexOf(view.tab) + step) % TABS.length);
    if (!tab) return;
    change({ tab });
    document.getElementById(`tab-${tab}`)?.focus();
  }

  const badges: Partial<Record<Tab, number | undefined>> = {
    findings: causes.diagnosis?.findings.length,
    problems: problemCount,
  };
  const tabButton = (tab: Tab) => (
    <button
      type="button"
      role="tab"
      id={`tab-${tab}`}
      aria-selected={tab === view.tab}
      tabIndex={tab === view.tab ? 0 : -1}
      onClick={() => change({ tab })}
      onKeyDown={onTabKey}
    >
      {tab.replace(/./, (first) => first.toUpperCase())}{' '}
      {Boolean(badges[tab]) && <span class="badge">{formatCount(badges[tab] ?? 0)}</span>}
    </button>
  );

  function onMetadataLine(file: string, line: number) {
    showLine({ file, line });
    change({ tab: 'metadata' });
  }

  return (
    <SharedViewer.Provider value={viewer}>
      <SharedCauses.Provider value={causes}>
        <Header
          title={input.name}
          onInput={onInput}
          onHelp={showKeys}
          tools={
            <>
              <button type="button" onClick={() => showDialog('names')}>
                Names…
              </button>
              {hasClocks && (
                <button type="button" onClick={() => showDialog('clocks')}>
                  Clocks…
                </button>
              )}
              <ExportButton title={input.name} />
            </>
          }
        >
          <FindingsButton />
          <Summary />
          <Working />
        </Header>
        {input.live && status.capture && (
          <CaptureBar
            {...{ ...status.capture, onRun }}
            capture={input.live}
            following={{
              isOn: viewer.isFollowing,
              set: (isFollowing) => viewer.change({ isFollowing }),
            }}
          />
        )}
        <FailedReadBar />
        <LossBar errors={errors} />
        {hasClocks && <ClocksBar onClick={() => showDialog('clocks')} />}
        <NamesBar onClick={() => showDialog('names')} />
        <main class="workspace" style={{ '--timeline': `${share}%` }}>
          {viewer.axis.hasTimes && (
            <>
              {isRestShown ? <Timeline /> : <div class="timeline" />}
              <Splitter share={share} onMove={setShare} />
              <Why />
            </>
          )}
          <div class="lower">
            <section class="tabs">
              <div role="tablist">{TABS.map(tabButton)}</div>
              <div role="tabpanel" aria-labelledby={`tab-${view.tab}`}>
                <EventsPanel isShown={view.tab === 'events'} />
                {view.tab === 'findings' && <FindingsPanel />}
                {view.tab === 'statistics' && <StatisticsPanel />}
                {view.tab === 'flames' && <FlamesPanel />}
                {view.tab === 'problems' && (
                  <ProblemPanel problems={problems} onMetadataLine={onMetadataLine} />
                )}
                {view.tab === 'metadata' && <MetadataPanel shown={shownLine} />}
                <ComparePanel isShown={view.tab === 'compare'} {...{ input, programs, onInput }} />
                <RulesPanel isShown={view.tab === 'rules'} verdict={rules} />
              </div>
            </section>
            <DetailPanel />
          </div>
        </main>
        {dialog === 'names' && (
          <NamesDialog {...{ programs, setPrograms }} onClose={() => showDialog(undefined)} />
        )}
        {dialog === 'clocks' && <ClocksDialog onClose={() => showDialog(undefined)} />}
        <output class="remark">{viewer.remark}</output>
        {isRestShown && <Keys viewer={viewer} />}
      </SharedCauses.Provider>
    </SharedViewer.Provider>
  );
}
