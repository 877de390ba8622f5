// Bounds on the statistics, as `ctf stats --assert` takes them.

import { useLayoutEffect, useState } from 'preact/hooks';
import type { TimeRange } from '../protocol.js';
import { useDesk } from '../state/desk.js';
import { useAnswer } from '../state/use-answer.js';
import { InstanceTable, LISTED_PER_SPAN } from './instances.js';

/** What lies between semicolons that are not in quotes. */
const ASSERTION = /(?:"[^"]*"|'[^']*'|[^;])+/g;
const TONES = { passed: 'passed', failed: 'error', uncertain: 'warning' };

export function Assertions({ range }: { range: TimeRange | undefined }) {
  const { client, status, view, change } = useDesk();
  const [typed, setTyped] = useState(view.assertions);
  // Each check reads all events, so a live capture is checked again only when asked.
  const [checks, setChecks] = useState(0);
  useLayoutEffect(() => setTyped(view.assertions), [view.assertions]);
  const assertions = view.assertions.match(ASSERTION)?.filter((its) => its.trim()) ?? [];
  const isAsked = assertions.length > 0;
  const { value, isFresh, error } = useAnswer(
    isAsked
      ? (signal) => client.ask('judgements', { assertions, range, rules: view.rules }, signal)
      : undefined,
    [
      view.assertions,
      view.rules,
      range?.beginNs,
      range?.endNs,
      status.programTroubles,
      status.capture?.state.ending,
      checks,
    ],
  );
  const judgements = (isFresh && !error && value) || [];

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
      {judgements.map(({ assertion, outcome, reason }, index) => (
        <p key={index} class={`advice ${TONES[outcome]}`}>
          <strong>{outcome}</strong> {assertion}: {reason}
        </p>
      ))}
      <InstanceTable
        caption="To blame"
        items={judgements.flatMap(({ assertion: title, worst }) =>
          worst.slice(0, LISTED_PER_SPAN).map((instance) => ({ title, instance })),
        )}
      />
    </section>
  );
}
