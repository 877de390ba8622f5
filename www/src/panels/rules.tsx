// The user's own rules, as text that can be saved, and a form for the usual kind.

import { messageOf, ownSpanNames } from 'ctf-wasm/unstable';
import { download } from '../controls/download.js';
import { FileButton } from '../controls/file-button.js';
import { readText } from '../opening/input.js';
import type { RulesVerdict } from '../protocol.js';
import { useDraft, useViewer } from '../state/context.js';
import { allRules, joinedRules, ruleText } from '../state/rules-text.js';
import type { SpanForm } from '../state/view.js';
import { FilterBox } from '../table/filter-box.js';

const EXAMPLE = `# Threads, interrupts, calls and pairs such as X_enter and X_exit need no rules.
# Add your own with the form, or write them here:

[[span]]
name = "wake latency"
begin = 'name == isr_enter'
end = 'name == thread_switched_in'`;

const EMPTY_SPAN: SpanForm = { name: '', begin: '', end: '', match: '', lane: '' };

/** Rules that have a mistake have none, and are refused anyway. */
function spanNamesIn(rules: string): string[] {
  try {
    return ownSpanNames(rules);
  } catch {
    return [];
  }
}

export function RulesPanel({
  isShown,
  verdict,
}: {
  isShown: boolean;
  verdict: RulesVerdict | undefined;
}) {
  const { view, change, say } = useViewer();
  const [typed, setTyped] = useDraft('rules');
  const { span = EMPTY_SPAN } = view.typed;
  const setSpan = (its: SpanForm) => change((old) => ({ typed: { ...old.typed, span: its } }));
  if (!isShown) return null;

  function addSpan(event: Event) {
    event.preventDefault();
    const name = span.name.trim();
    if (spanNamesIn(typed).includes(name))
      return say(`There is a span called “${name}” already. Give this one another name.`);
    change({ rules: joinedRules(typed, ruleText('span', { ...span, name })) });
    change(({ typed: { span: _, ...others } }) => ({ typed: others }));
  }

  const box = (key: keyof typeof span, label: string, placeholder: string) => (
    <>
      <label for={`span-${key}`}>{label}</label>
      {key === 'name' ? (
        <input
          id="span-name"
          type="text"
          placeholder={placeholder}
          value={span.name}
          onInput={(event) => setSpan({ ...span, name: event.currentTarget.value })}
        />
      ) : (
        <FilterBox
          id={`span-${key}`}
          {...{ label, placeholder }}
          text={span[key]}
          onInput={(text) => setSpan({ ...span, [key]: text })}
        />
      )}
    </>
  );
  const [said] = verdict?.mistake ? [verdict.mistake] : (verdict?.warnings ?? []);
  return (
    <div class="panel rules">
      <form onSubmit={addSpan}>
        {box('name', 'Span', 'its name')}
        {box('begin', 'Begins at', 'a filter')}
        {box('end', 'Ends at', 'a filter')}
        {box('match', 'Match by', 'a field of both (optional)')}
        {box('lane', 'Lane by', 'a field, $thread or $cpu (optional)')}
        <button
          type="submit"
          class="primary"
          disabled={!(span.name.trim() && span.begin.trim() && span.end.trim())}
        >
          Add span
        </button>
      </form>
      <div class="editor">
        <textarea
          aria-label="Rules"
          spellcheck={false}
          placeholder={EXAMPLE}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        {said && (
          <pre class={`advice ${verdict?.mistake ? 'error' : 'warning'}`} role="alert">
            line {said.line}: {said.message}
          </pre>
        )}
        <div class="toolbar">
          <button
            type="button"
            disabled={typed === view.rules}
            onClick={() => change({ rules: typed })}
          >
            Apply
          </button>
          <FileButton
            kind="file"
            accept=".toml,.txt"
            onPick={([file]) =>
              file &&
              readText(file).then(
                (rules) => change({ rules }),
                (cause) => say(messageOf(cause)),
              )
            }
          >
            Load…
          </FileButton>
          <button
            type="button"
            title="Save these rules, the plots and the assertions as a file"
            onClick={() =>
              download(
                'rules.toml',
                new Blob([allRules({ ...view, rules: typed })], { type: 'application/toml' }),
              )
            }
          >
            Save
          </button>
        </div>
      </div>
    </div>
  );
}
