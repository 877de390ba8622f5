// The table, with its filter and its other controls.

import { useLayoutEffect, useState } from 'preact/hooks';
import { formatCount } from '../format.js';
import type { FilterVerdict } from '../protocol.js';
import { useDraft, useViewer } from '../state/context.js';
import { useAnswer } from '../state/use-answer.js';
import { toggled } from '../state/view.js';
import { columnsOf, STANDARD_COLUMNS } from './columns.js';
import { EventTable } from './event-table.js';
import { FilterBox } from './filter-box.js';

export function EventsPanel({ isShown }: { isShown: boolean }) {
  const { client, view, status, change, stepToMatch, axis } = useViewer();
  const { filter: asked, isHiding } = view;
  const [typed, setTyped] = useDraft('filter');
  const { value: verdict, isFresh } = useAnswer(
    async () => ({ filter: asked, ...(await client.ask('setFilter', asked)) }),
    [asked],
  );
  const [filter, setFilter] = useState('');
  const mistake = isFresh ? verdict?.mistake : undefined;
  const matches = filter && status.matches?.filter === filter ? status.matches : undefined;

  useLayoutEffect(() => {
    if (verdict && !verdict.mistake) setFilter(verdict.filter);
  }, [verdict]);

  function onInput(text: string) {
    if (text) setTyped(text);
    else change({ filter: '' });
  }

  function onEnter({ shiftKey }: KeyboardEvent) {
    if (typed.trim() !== asked) change({ filter: typed.trim() });
    else if (filter && !mistake) stepToMatch(shiftKey ? -1 : 1);
  }

  const findButton = (direction: 1 | -1, label: string, key: string, sign: string) => (
    <button
      type="button"
      class="icon"
      aria-label={label}
      title={`${label} (${key})`}
      disabled={!typed.trim()}
      onClick={() => stepToMatch(direction)}
    >
      {sign}
    </button>
  );
  return (
    <div class="panel" hidden={!isShown}>
      <div class="toolbar">
        <FilterBox
          id="filter"
          label="Filter"
          placeholder={'Filter ( / ), as in  name ~ "isr_*" and irq > 3'}
          text={typed}
          isInvalid={mistake !== undefined}
          onInput={onInput}
          onEnter={onEnter}
        />
        {matches && (matches.isFinished || status.failedRead === undefined) && (
          <output class="match-count" aria-busy={!matches.isFinished}>
            {formatCount(matches.count)} {matches.count === 1 ? 'match' : 'matches'}
            {!matches.isFinished && ' so far'}
          </output>
        )}
        {findButton(-1, 'Previous match', 'P', '↑')}
        {findButton(1, 'Next match', 'N', '↓')}
        {filter && (
          <label>
            <input
              type="checkbox"
              checked={isHiding}
              onChange={() => change({ isHiding: !isHiding })}
            />{' '}
            Hide others
          </label>
        )}
        {filter &&
          axis.hasTimes &&
          !view.plots.some(({ when, field }) => when === filter && !field) && (
            <button
              type="button"
              title="Show the matches in the timeline"
              onClick={() => change({ plots: [...view.plots, { name: filter, when: filter }] })}
            >
              As lane
            </button>
          )}
        <GoTo filter={isHiding ? filter : ''} />
        <ColumnMenu />
      </div>
      {isFresh && verdict && <FilterAdvice text={asked} verdict={verdict} />}
      <EventTable listing={{ filter, isHiding }} />
    </div>
  );
}

function FilterAdvice({
  text,
  verdict: { mistake, warnings },
}: {
  text: string;
  verdict: FilterVerdict;
}) {
  const { change } = useViewer();
  if (!mistake) return warnings[0] ? <pre class="advice warning">{warnings[0]}</pre> : null;
  const { message, column, length, suggestion } = mistake;
  const mended = (its: string) => [...text].toSpliced(column - 1, length, its).join('');
  return (
    <div class="advice error" role="alert">
      <pre>{message.replace(/\ndid you mean .*$/, '')}</pre>
      {suggestion && (
        <button type="button" onClick={() => change({ filter: mended(suggestion) })}>
          Use {suggestion}
        </button>
      )}
    </div>
  );
}

/** It goes by the numbers that the table shows, which are those of the matches of a `filter`. */
function GoTo({ filter }: { filter: string }) {
  const { jump, say } = useViewer();
  function onKeyDown({ key }: KeyboardEvent, input: HTMLInputElement) {
    if (key !== 'Enter') return;
    const number = Number(input.value.replace(/[#, _]/g, ''));
    if (!Number.isSafeInteger(number) || number < 1)
      return say(`Type the number of ${filter ? 'a match' : 'an event'}, from 1.`);
    const otherwise = `There are fewer than ${formatCount(number)} ${filter ? 'matches' : 'events'}.`;
    void jump({ number: number - 1, filter }, { otherwise });
    input.value = '';
    document.querySelector<HTMLElement>('[role=grid]')?.focus();
  }
  return (
    <input
      type="text"
      class="go-to"
      inputMode="numeric"
      aria-label={filter ? 'Go to match' : 'Go to event'}
      placeholder="Go to #"
      onKeyDown={(event) => onKeyDown(event, event.currentTarget)}
    />
  );
}

function ColumnMenu() {
  const { view, change } = useViewer();
  const all = new Map(
    [...STANDARD_COLUMNS, ...columnsOf(view.columns)].map(({ key, title }) => [key, title]),
  );
  return (
    <>
      <button type="button" popovertarget="columns">
        Columns
      </button>
      <fieldset id="columns" popover="auto" aria-label="Columns">
        {[...all].map(([key, title]) => (
          <label key={key}>
            <input
              type="checkbox"
              checked={view.columns.includes(key)}
              onChange={() => change({ columns: toggled(view.columns, key) })}
            />{' '}
            {title}
          </label>
        ))}
        <p>To give a field a column, use ▥ beside it in the event’s detail.</p>
      </fieldset>
    </>
  );
}
