// Saving the trace, or its selected part, in another format.

import type { Format } from 'ctf-wasm';
import { FORMATS, formatDuration, messageOf } from 'ctf-wasm/unstable';
import { useState } from 'preact/hooks';
import { Dialog } from '../controls/dialog.js';
import { download } from '../controls/download.js';
import { counted, formatBytes } from '../format.js';
import { growthOf } from '../live/coverage.js';
import { ownPage } from '../opening/embedded.js';
import { useViewer } from '../state/context.js';
import { allRules } from '../state/rules-text.js';

const USUAL: Format = 'html';
const OFFERED = [...new Set([USUAL, ...(Object.keys(FORMATS) as Format[])])];
const EMPTY = 'The export has no events.';

type Outcome =
  { readonly saved: string; readonly changes: readonly string[] } | { readonly error: string };

export function ExportButton({ title }: { title: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        Export…
      </button>
      {isOpen && <ExportDialog title={title} onClose={() => setOpen(false)} />}
    </>
  );
}

function ExportDialog({ title, onClose }: { title: string; onClose(): void }) {
  const { client, status, view, axis } = useViewer();
  const [to, setFormat] = useState<Format>(USUAL);
  const [usesSelection, setUsesSelection] = useState(true);
  const [usesFilter, setUsesFilter] = useState(true);
  const [outcome, setOutcome] = useState<Outcome>();
  const [running, setRunning] = useState<AbortController>();
  const { selection, filter } = view;
  const { isGrowing } = growthOf(status, undefined);

  async function start() {
    const aborter = new AbortController();
    const request = {
      to,
      stem: `${title.replace(/\.(json|zip|tgz|tar(\.\w+)?)$/i, '').replace(/[^\p{L}\p{N}_-]+/gu, '-')}-export`,
      range: usesSelection && selection ? axis.timesOf(selection) : undefined,
      filter: (usesFilter && filter) || undefined,
      rules: allRules(view),
      viewer: to === 'html' ? ownPage() : undefined,
    };
    setRunning(aborter);
    setOutcome(undefined);
    try {
      const { name, blob, events, changes } = await client.ask('export', request, aborter.signal);
      aborter.signal.throwIfAborted();
      download(name, blob);
      // A capture may grow between the count and the export.
      const count = `${isGrowing ? 'at least ' : ''}${counted(events, 'event')}`;
      const saved = `Saved ${name}, ${formatBytes(blob.size)}, with ${count}.`;
      setOutcome({ saved, changes: events > 0 || isGrowing ? changes : [EMPTY, ...changes] });
    } catch (cause) {
      if (!aborter.signal.aborted) setOutcome({ error: messageOf(cause) });
    }
    setRunning(undefined);
  }

  const limit = (isOn: boolean, set: (isOn: boolean) => void, text: string) => (
    <label>
      <input type="checkbox" checked={isOn} onChange={() => set(!isOn)} /> {text}
    </label>
  );
  return (
    <Dialog
      title="Export"
      kind="settings export"
      onClose={() => {
        running?.abort();
        onClose();
      }}
    >
      <fieldset disabled={running !== undefined}>
        <legend>Format</legend>
        {OFFERED.map((format) => (
          <label key={format}>
            <input
              type="radio"
              name="format"
              checked={format === to}
              onChange={() => setFormat(format)}
            />{' '}
            <b>{FORMATS[format].title}</b>: {FORMATS[format].purpose}
          </label>
        ))}
      </fieldset>
      <fieldset disabled={running !== undefined}>
        <legend>Events</legend>
        {selection &&
          limit(
            usesSelection,
            setUsesSelection,
            `Only the selected ${formatDuration(selection.end - selection.begin)}`,
          )}
        {filter && limit(usesFilter, setUsesFilter, `Only those that match ${filter}`)}
        {!selection && !filter && 'All. For a part, first select a range or set a filter.'}
      </fieldset>
      <div class="toolbar">
        <button type="button" class="primary" onClick={running ? () => running.abort() : start}>
          {running ? 'Cancel' : 'Export'}
        </button>
        {running && <progress aria-label="Exporting" value={status.exported ?? 0} />}
        <span role="status">{outcome && 'saved' in outcome && outcome.saved}</span>
      </div>
      {outcome && 'error' in outcome && (
        <pre class="advice error" role="alert">
          {outcome.error}
        </pre>
      )}
      {outcome &&
        'changes' in outcome &&
        outcome.changes.map((change) => (
          <p key={change} class="advice warning">
            {change}
          </p>
        ))}
    </Dialog>
  );
}
