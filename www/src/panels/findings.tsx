// What `ctf diagnose` finds. A click shows a finding in the timeline.

import type { Finding } from 'ctf-wasm';
import { useCauses } from '../causes/causes.js';
import { CopyButton } from '../controls/copy.js';
import { counted, formatCount } from '../format.js';
import type { Axis } from '../state/axis.js';
import { useViewer } from '../state/context.js';

/** In seconds on the trace's clock, as the sentences of a finding have them. */
const SECONDS = /(?<=\b(?:at|since|from|until) )(-?)(\d+)\.(\d{9})\b/g;

/** The sentence with its times as the page shows them. */
function retimed(sentence: string, axis: Axis): string {
  return sentence.replace(SECONDS, (_, sign, whole, fraction) =>
    axis.formatMoment(axis.offsetOf(BigInt(`${sign}${whole}${fraction}`))),
  );
}

function sentencesOf({ kind, text, count, beginNs, evidence, doubts }: Finding, axis: Axis) {
  const hasInstances = count > 1 && kind !== 'leak' && kind !== 'queue-full';
  const when = axis.formatMoment(axis.offsetOf(beginNs));
  return {
    verdict: `${retimed(text, axis)}.`,
    when: hasInstances ? `The worst of ${formatCount(count)} is at ${when}` : `At ${when}`,
    evidence: evidence.map((its) => retimed(its, axis)),
    doubts: doubts.map((its) => retimed(its, axis)),
  };
}

function FindingItem({ finding }: { finding: Finding }) {
  const [{ axis }, causes] = [useViewer(), useCauses()];
  const { verdict, when, evidence, doubts } = sentencesOf(finding, axis);
  const lines = [when, ...evidence, ...doubts].map((line) => `  ${line}.\n`);
  return (
    <li aria-current={finding === causes.finding}>
      <button type="button" class="verdict" onClick={() => causes.showFinding(finding)}>
        <strong>{finding.kind}:</strong> {verdict}
      </button>
      <CopyButton
        what="the finding"
        text={() => `${finding.kind}: ${verdict}\n${lines.join('')}`}
      />
      <ul>
        {[when, ...evidence].map((line, index) => (
          <li key={index}>{line}.</li>
        ))}
        {doubts.map((line) => (
          <li key={line} class="doubt">
            {line}.
          </li>
        ))}
      </ul>
    </li>
  );
}

export function FindingsPanel() {
  const { diagnosis, diagnosisError, isDiagnosing, isGrowing, diagnoseNow } = useCauses();
  const { findings = [], unchecked = [] } = diagnosis ?? {};
  const title = isDiagnosing
    ? 'Looking for what is wrong…'
    : !diagnosis
      ? 'Nothing has been looked for.'
      : findings.length > 0
        ? undefined
        : `No findings${unchecked.length > 0 ? ' in what could be checked' : ''}.`;
  return (
    <div class="panel scrolling findings" aria-busy={isDiagnosing}>
      {(title || isGrowing) && (
        <p>
          <strong>{title}</strong>{' '}
          {isGrowing && (
            <button type="button" disabled={isDiagnosing} onClick={diagnoseNow}>
              Diagnose the capture so far
            </button>
          )}
        </p>
      )}
      {diagnosisError && <p class="advice error">{diagnosisError}</p>}
      <ol>
        {findings.map((finding, index) => (
          <FindingItem key={index} finding={finding} />
        ))}
      </ol>
      {unchecked.length > 0 && (
        <details open={findings.length === 0}>
          <summary>Not checked, or not everywhere</summary>
          <ul>
            {unchecked.map(({ kinds, reason }) => (
              <li key={reason}>
                {kinds.join(', ')}: {reason}.
              </li>
            ))}
          </ul>
        </details>
      )}
    </div>
  );
}

/** The count in the header. It leads to the gravest. */
export function FindingsButton() {
  const { diagnosis, showFinding } = useCauses();
  const [first] = diagnosis?.findings ?? [];
  if (!diagnosis || !first) return null;
  return (
    <button
      type="button"
      class="findings-count"
      title={first.text}
      onClick={() => showFinding(first)}
    >
      {counted(diagnosis.findings.length, 'finding')}: {first.kind}
    </button>
  );
}
