// The captures that this browser has kept.

import { messageOf } from 'ctf-wasm/unstable';
import { useCallback, useEffect, useState } from 'preact/hooks';
import type { OnInput } from '../controls/file-button.js';
import { counted, formatBytes } from '../format.js';
import { canConnect } from './boards.js';
import { captureInput } from './capture-input.js';
import { ConnectButton } from './connect.js';
import { removeUnused, underWay } from './locks.js';
import { sizeOf } from './save.js';
import { SaveButtons } from './save-buttons.js';
import { listCaptures, type StoredCapture } from './storage.js';
import { CapturePublisher } from './stored-source.js';

/** While a capture is under way in another tab, the list follows it. */
const REFRESH_MS = 1000;
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

interface Entry {
  readonly capture: StoredCapture;
  readonly isUnderWay: boolean;
}

async function listEntries(): Promise<Entry[]> {
  // Locks are read before records, or a capture that ends in between would look finished but short.
  const wasUnderWay = await underWay();
  return (await listCaptures()).map((capture) => ({
    capture,
    isUnderWay: wasUnderWay(capture.id),
  }));
}

export function EarlierCaptures({ onInput }: { onInput: OnInput }) {
  const [entries, setEntries] = useState<readonly Entry[]>([]);
  // Storage that cannot be opened lists no captures. Connecting reports the cause.
  const refresh = useCallback(() => listEntries().then(setEntries, () => setEntries([])), []);

  useEffect(() => {
    if (!canConnect()) return undefined;
    void refresh();
    addEventListener('focus', refresh);
    return () => removeEventListener('focus', refresh);
  }, [refresh]);

  useEffect(() => {
    if (!entries.some((entry) => entry.isUnderWay)) return undefined;
    const timer = setTimeout(refresh, REFRESH_MS);
    return () => clearTimeout(timer);
  }, [entries, refresh]);

  if (entries.length === 0) return null;
  const total = entries.reduce((sum, { capture }) => sum + sizeOf(capture), 0);
  return (
    <section class="earlier" aria-label="Earlier captures">
      <h3>
        Earlier captures <span class="key">{formatBytes(total)} in this browser’s storage</span>
      </h3>
      <ul>
        {entries.map((entry) => (
          <Row key={entry.capture.id} {...entry} onInput={onInput} onDeleted={refresh} />
        ))}
      </ul>
    </section>
  );
}

function Row({
  capture,
  isUnderWay,
  onInput,
  onDeleted,
}: Entry & { onInput: OnInput; onDeleted(): void }) {
  const [isAsking, setAsking] = useState(false);
  const [error, setError] = useState<string>();
  const { id, startedAt, state } = capture;
  const facts = [
    formatBytes(sizeOf(capture)),
    state.runs.length > 1 && counted(state.runs.length, 'run'),
    state.link,
  ];

  function open() {
    // A capture whose tab was closed has no ending.
    const ended = { ...state, ending: state.ending ?? 'interrupted', bytesPerSecond: 0 };
    const source = new CapturePublisher({ ...capture, state: ended });
    onInput(
      Promise.resolve(captureInput({ source, stop() {} }, <ConnectButton onInput={onInput} />)),
    );
  }

  function remove() {
    setAsking(false);
    removeUnused(id).then(onDeleted, (cause) => setError(`Not deleted. ${messageOf(cause)}`));
  }

  return (
    <li>
      <div class="about">
        <b>{WHEN.format(startedAt)}</b>
        <span class="key" title={state.link}>
          {facts.filter(Boolean).join(' · ')}
        </span>
      </div>
      {isUnderWay && <span class="key">Under way in another tab</span>}
      {!isUnderWay && !isAsking && (
        <>
          <button type="button" onClick={open}>
            Open
          </button>
          <SaveButtons capture={() => capture} />
          <button type="button" onClick={() => setAsking(true)}>
            Delete…
          </button>
        </>
      )}
      {isAsking && (
        <>
          <button type="button" class="danger" ref={focusOnce} onClick={remove}>
            Delete for good
          </button>
          <button type="button" onClick={() => setAsking(false)}>
            Keep
          </button>
        </>
      )}
      {error && (
        <span class="outcome error" role="alert">
          {error}
        </span>
      )}
    </li>
  );
}

function focusOnce(button: HTMLElement | null): void {
  queueMicrotask(() => button?.focus());
}
