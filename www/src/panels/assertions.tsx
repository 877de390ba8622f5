// Bounds on the statistics, as `ctf stats --assert` takes them.

import type { Judgement } from 'ctf-wasm';
import { useState } from 'preact/hooks';
import { extentOf, growthOf } from '../live/coverage.js';
import type { TimeRange } from '../protocol.js';
import { useDraft, useViewer } from '../state/context.js';
import { assertionsIn } from '../state/rules-text.js';
import { useRenewed } from '../state/use-renewed.js';
import { InstanceTable, LISTED_PER_SPAN } from './instances.js';

/** However TOML writes a table of assertions, it has this word. */
const MAY_ASSERT = /^[^#\n]*\bassert\b/m;
const TONES = { passed: 'passed', failed: 'error', uncertain: 'warning' };

interface JudgementsProps {
  judgements: readonly Judgement[];
  extent?: string | undefined;
}

/** The matches of one `*` that pass get a line together. */
export function Judgements({ judgements, extent }: JudgementsProps) {
  const groups = Map.groupBy(judgements, (its) => (its.outcome === 'passed' && its.pattern) || its);
  return [...groups].flatMap(([key, [first, ...more]], index) => {
    if (!first) return [];
    const [assertion, reason] =
      more.length > 0
        ? [String(key), `${more.length + 1} matches`]
        : [first.assertion, first.reason];
    return (
      <p key={index} class={`advice ${TONES[first.outcome]}`}>
        <strong>{first.outcome}</strong> {assertion}: {reason}
        {extent && <span class="key extent">{extent}</span>}
      </p>
    );
  });
}

export function Assertions({ range }: { range: TimeRange | undefined }) {
  const { client, status, view, axis, change } = useViewer();
  const [typed, setTyped] = useDraft('assertions');
  const [checks, setChecks] = useState(0);
  const assertions = assertionsIn(view.assertions);
  const isAsked = assertions.length > 0 || MAY_ASSERT.test(view.rules);
  const { isGrowing, canAsk, edge } = growthOf(status, range);
  const { value, isFresh, error } = useRenewed(
    isAsked && canAsk
      ? (signal) => client.ask('judgements', { assertions, range, rules: view.rules }, signal)
      : undefined,
    [
      view.assertions,
      view.rules,
      range?.beginNs,
      range?.endNs,
      status.programTroubles,
      status.reach?.waitsForSilent,
      canAsk,
      checks,
    ],
    [edge],
    isGrowing,
  );
  const { judgements = [], coverage } = (isFresh && !error && value) || {};
  const extent = coverage && extentOf(coverage, axis);

  function onSubmit(event: Event) {
    event.preventDefault();
    change({ assertions: typed.trim() });
    if (typed.trim() === view.assertions) setChecks(checks + 1);
  }

  return (
    <section class="assertions" aria-label="Assertions" aria-busy={isAsked && !isFresh}>
      <form class="toolbar" onSubmit={onSubmit}>
        <input
          type="text"
          aria-label="Assert"
          spellcheck={false}
          placeholder="Assert, as in max(isr) < 50us; jitter(period(tick)) < 5us; losses == 0"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <button type="submit">Check</button>
        {isAsked && !isFresh && <progress aria-label="Checking" />}
      </form>
      {error && (
        <pre class="advice error" role="alert">
          {error}
        </pre>
      )}
      {coverage && judgements.length === 0 && (
        <p class="key">Not all streams have come to the markers yet.</p>
      )}
      <Judgements judgements={judgements} extent={extent} />
      <InstanceTable
        caption="To blame"
        items={judgements.flatMap(({ assertion: title, worst }) =>
          worst.slice(0, LISTED_PER_SPAN).map((instance) => ({ title, instance })),
        )}
      />
    </section>
  );
}
