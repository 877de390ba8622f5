// Why the chosen stretch took as long as it did, as `ctf why` has it.

import type { Blame, Part, ThreadState } from 'ctf-wasm';
import { useCauses } from '../causes/causes.js';
import { CopyButton } from '../controls/copy.js';
import { shortName, withHex } from '../format.js';
import { useViewer } from '../state/context.js';
import { linesOf } from '../table/lines.js';
import { type Palette, usePalette } from '../timeline/palette.js';

const TONES = {
  running: 'running',
  interrupted: 'raised',
  preempted: 'ready',
  blocked: 'blocked',
  sleeping: 'waiting',
  waiting: 'waiting',
  unknown: 'idle',
} as const satisfies Record<ThreadState, keyof Palette>;

interface Piece {
  readonly words: string;
  readonly durationNs: number;
  readonly colour: string;
  readonly isPale: boolean;
}

function partWords({ state, by, object }: Part): string {
  const what = state === 'unknown' && by ? 'maybe held off' : state;
  return `${what}${object ? ` on ${withHex(object)}` : ''}${by ? ` by ${shortName(by)}` : ''}`;
}

function blameWords({ name, state }: Blame): string {
  return name === 'unknown' ? name : `${shortName(name)} ${state}`;
}

function Bar({ title, pieces }: { title: string; pieces: readonly Piece[] }) {
  const { axis } = useViewer();
  return (
    <>
      <span class="key">{title}</span>
      <ul class="bar" aria-label={title}>
        {pieces.map(({ words, durationNs, colour, isPale }, index) => {
          const text = `${words}, ${axis.formatLength(durationNs)}`;
          return (
            <li
              key={index}
              title={text}
              class={isPale ? 'pale' : ''}
              style={{ flexGrow: durationNs, background: colour }}
            >
              <span>{text}</span>
            </li>
          );
        })}
      </ul>
    </>
  );
}

export function Why() {
  const [{ axis, colours }, palette] = [useViewer(), usePalette()];
  const { question, story, storyError, parties, ask, showInvolved } = useCauses();
  if (!question) return null;
  const { thread = '', text, parts = [], blame = [], doubts = [] } = story?.explanation ?? {};
  const pieceOf = (words: string, { state, durationNs }: Part | Blame, colour?: string) => ({
    words,
    durationNs,
    colour: colour ?? palette[TONES[state]],
    isPale: !colour && ['waiting', 'idle'].includes(TONES[state]),
  });
  const own = parts.map((part) => pieceOf(partWords(part), part));
  const blamed = blame.map((its) =>
    pieceOf(blameWords(its), its, its.state === 'running' ? colours.of(its.name) : undefined),
  );
  const rowsOf = (title: string, pieces: readonly Piece[]) =>
    pieces.map(({ words, durationNs }) => [title, words, axis.formatLength(durationNs)]);
  const titles = [`${shortName(thread)} was`, 'It came down to'] as const;
  const lines = () =>
    linesOf([
      [`${text}.`],
      ...rowsOf(titles[0], own),
      ...rowsOf(titles[1], blamed),
      ...doubts.map((its) => [`${its}.`]),
    ]);
  return (
    <section class="why" aria-label="Why" aria-busy={!story && !storyError}>
      <p>
        <strong>Why?</strong>{' '}
        {storyError ?? (text ? `${text}.` : 'Reading the events up to there…')}{' '}
        {doubts.map((doubt) => (
          <span key={doubt} class="doubt">
            {doubt}.{' '}
          </span>
        ))}
      </p>
      <span class="tools">
        {story && !parties && (
          <button type="button" class="link" onClick={showInvolved}>
            Only these lanes
          </button>
        )}
        {story && <CopyButton what="the explanation" text={lines} />}
        <button
          type="button"
          class="link"
          aria-label="Close the explanation"
          onClick={() => ask(undefined)}
        >
          ×
        </button>
      </span>
      {story && <Bar title={titles[0]} pieces={own} />}
      {story && <Bar title={titles[1]} pieces={blamed} />}
    </section>
  );
}
