// The text of the metadata, with its problems in place, or the layout that it describes.

import type { Problem } from 'ctf-wasm';
import { folderOf } from 'ctf-wasm/unstable';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { useViewer } from '../state/context.js';
import { useAnswer } from '../state/use-answer.js';
import { LayoutTables } from './layout.js';

/** Each block is laid out only when it is in view, and the browser can still search it. */
const BLOCK_LINES = 200;

export function MetadataPanel({ shown }: { shown: { file: string; line: number } | undefined }) {
  const { client, status } = useViewer();
  const texts = useAnswer(() => client.ask('metadata', undefined), []).value ?? [];
  const [chosen, choose] = useState(shown?.file);
  const [showsLayout, showLayout] = useState(false);
  const [search, setSearch] = useState('');
  const [path, text] = texts.find(([its]) => its === chosen) ?? texts[0] ?? [];
  const problems = useMemo(
    () => status.opened.problems.filter(({ file }) => file === path),
    [status.opened, path],
  );
  return (
    <div class="panel">
      <div class="toolbar">
        {texts.length > 1 && (
          <select
            aria-label="Metadata file"
            value={path}
            onChange={(event) => choose(event.currentTarget.value)}
          >
            {texts.map(([its]) => (
              <option key={its}>{its}</option>
            ))}
          </select>
        )}
        <label>
          <input type="checkbox" checked={showsLayout} onChange={() => showLayout(!showsLayout)} />
          Layout in bits
        </label>
        {showsLayout && (
          <input
            type="search"
            aria-label="Find classes"
            placeholder="Find classes"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
        )}
      </div>
      {path !== undefined && showsLayout && <LayoutTables trace={folderOf(path)} search={search} />}
      {text !== undefined && !showsLayout && (
        <MetadataText
          text={text}
          problems={problems}
          line={path === shown?.file ? shown?.line : undefined}
        />
      )}
    </div>
  );
}

interface TextProps {
  text: string;
  problems: readonly Problem[];
  /** The line to scroll to, if not that of the first problem. */
  line?: number | undefined;
}

export function MetadataText({ text, problems, line = problems[0]?.line }: TextProps) {
  const element = useRef<HTMLElement>(null);
  const blocks = useMemo(() => {
    const lines = text.replaceAll('\u001e', '␞').split(/\r?\n/);
    const byLine = Map.groupBy(problems, (problem) => problem.line);
    const all = [];
    for (let first = 1, last = 1; first <= lines.length; first = ++last) {
      while (
        !byLine.has(last) &&
        !byLine.has(last + 1) &&
        last < lines.length &&
        last - first < BLOCK_LINES
      )
        last++;
      const numbers = Array.from({ length: last - first + 1 }, (_, index) => first + index);
      const own = byLine.get(last);
      all.push(
        <div
          key={first}
          class={`block ${own?.[0]?.severity ?? ''}`}
          data-line={last}
          style={{ '--lines': String(numbers.length) }}
        >
          <pre class="numbers" aria-hidden="true">
            {numbers.join('\n')}
          </pre>
          <pre>
            {own
              ? marked(lines[last - 1] ?? '', own[0]?.column ?? 1)
              : lines.slice(first - 1, last).join('\n')}
          </pre>
          {own?.map(({ severity, message }) => (
            <p key={message} class={severity}>
              <span class="severity">{severity}</span> {message}
            </p>
          ))}
        </div>,
      );
    }
    return all;
  }, [text, problems]);

  useLayoutEffect(() => {
    element.current?.querySelector(`[data-line="${line}"]`)?.scrollIntoView({ block: 'center' });
  }, [text, line]);

  return (
    <section ref={element} class="metadata scrolling" aria-label="Metadata">
      {blocks}
    </section>
  );
}

/** With the word at a column marked. */
function marked(line: string, column: number) {
  const before = [...line].slice(0, column - 1).join('');
  const [word = ''] = /^(\w+|"[^"]*"|.)/u.exec(line.slice(before.length)) ?? [];
  return [before, <mark key="word">{word}</mark>, line.slice(before.length + word.length)];
}
