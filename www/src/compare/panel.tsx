// The tab that sets two runs side by side, as `ctf diff` does.

import { messageOf } from 'ctf-wasm/unstable';
import { useCallback, useMemo, useState } from 'preact/hooks';
import { download } from '../controls/download.js';
import { FileButton, type OnInput } from '../controls/file-button.js';
import { type Input, inputOf, pickedFiles } from '../opening/input.js';
import { useDropTarget } from '../opening/use-drop.js';
import { Judgements } from '../panels/assertions.js';
import type { ProgramFile } from '../protocol.js';
import { useViewer } from '../state/context.js';
import { assertionsIn } from '../state/rules-text.js';
import { useAnswer } from '../state/use-answer.js';
import { ChangedFindings, ChangeTables } from './changes.js';
import { type Sides, sidesIn, sidesWith } from './sides.js';

interface ComparePanelProps {
  isShown: boolean;
  input: Input;
  programs: readonly ProgramFile[];
  /** Takes rules and programs that are dropped alone. */
  onInput: OnInput;
}

export function ComparePanel({ isShown, input, programs, onInput }: ComparePanelProps) {
  const { client, view, status } = useViewer();
  const [{ rules }, { paths }] = [view, status.opened];
  const [chosen, setChosen] = useState<Sides>();
  const [mistake, setMistake] = useState<string>();
  const [assertions, setAssertions] = useState('');
  const own = useMemo(() => sidesIn(input, paths, programs), [input, paths, programs]);
  const [hasBeenShown, noteShown] = useState(false);
  if (isShown && !hasBeenShown) noteShown(true);
  const sides = chosen ?? (hasBeenShown ? own : undefined);
  const { value, isFresh, error } = useAnswer(
    sides &&
      ((signal) => {
        const runs = [sides[0].run, sides[1].run] as const;
        return client.ask(
          'comparison',
          { runs, rules, assertions: assertionsIn(assertions) },
          signal,
        );
      }),
    [sides, rules, assertions, status.programTroubles],
  );

  const take = useCallback(
    async (pending: Promise<Input>) => {
      setMistake(undefined);
      try {
        const other = await pending;
        if (other.source) setChosen(await sidesWith(input, other));
        else onInput(pending);
      } catch (cause) {
        setMistake(messageOf(cause));
      }
    },
    [input, onInput],
  );
  useDropTarget(isShown ? take : undefined, 'Drop to compare');
  if (!isShown) return null;

  const onPick = (files: File[]) => take(inputOf(pickedFiles(files)));
  const save = () =>
    client.ask('baseline', rules).then(
      (text) => download('baseline.json', new Blob([text], { type: 'application/json' })),
      (cause) => setMistake(messageOf(cause)),
    );

  function onSubmit(event: Event) {
    event.preventDefault();
    setAssertions(String(new FormData(event.currentTarget as HTMLFormElement).get('assertions')));
  }

  const comparison = isFresh && !error ? value : undefined;
  return (
    <section
      class="panel scrolling compare"
      aria-label="Comparison"
      aria-busy={sides !== undefined && !isFresh}
    >
      <div class="toolbar">
        {sides ? (
          <>
            <span class="sides">
              <span class="before">Before</span> {sides[0].name} <span class="after">After</span>{' '}
              {sides[1].name}
            </span>
            <button type="button" onClick={() => setChosen([sides[1], sides[0]])}>
              Swap
            </button>
          </>
        ) : (
          <span class="sides">Drop another run here, or a file that ctf stats --json wrote.</span>
        )}
        {sides && !isFresh && <progress aria-label="Comparing" />}
        <FileButton kind="folder" onPick={onPick}>
          Compare with folder…
        </FileButton>
        <FileButton kind="files" onPick={onPick}>
          With files…
        </FileButton>
        <button type="button" onClick={save}>
          Save baseline
        </button>
      </div>
      {(mistake ?? error) && (
        <pre class="advice error" role="alert">
          {mistake ?? error}
        </pre>
      )}
      {sides && (
        <div class="assertions">
          <form class="toolbar" onSubmit={onSubmit}>
            <input
              type="text"
              name="assertions"
              aria-label="Assert on the change"
              spellcheck={false}
              placeholder="Assert, as in cpu(*) < +10%; p99(isr) < +2us"
              defaultValue={assertions}
            />
            <button type="submit">Check</button>
          </form>
          {comparison?.notes.map((note) => (
            <p key={note} class="advice warning">
              Note: {note}.
            </p>
          ))}
          {comparison && <ChangedFindings findings={comparison.findings} />}
          {comparison && <Judgements judgements={comparison.assertions} />}
        </div>
      )}
      {comparison && <ChangeTables {...comparison} />}
    </section>
  );
}
