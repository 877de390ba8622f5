import { messageOf } from 'ctf-wasm/unstable';
import { useLayoutEffect, useState } from 'preact/hooks';
import { saveDirectories, saveZip, sizeOf } from './save.js';
import type { StoredCapture } from './storage.js';

type Outcome =
  { readonly progress: number } | { readonly saved: string } | { readonly error: string };

/** By the capture's id. A save outlasts its buttons, which are made anew for each run that is shown. */
const outcomes = new Map<string, Outcome | undefined>();
const watchers = new Set<() => void>();

function useOutcome(id: string): [Outcome | undefined, (outcome: Outcome | undefined) => void] {
  const [outcome, show] = useState(outcomes.get(id));
  useLayoutEffect(() => {
    const watch = () => show(outcomes.get(id));
    watchers.add(watch);
    watch();
    return () => void watchers.delete(watch);
  }, [id]);
  function set(next: Outcome | undefined) {
    outcomes.set(id, next);
    for (const watch of watchers) watch();
  }
  return [outcome, set];
}

/** A capture that is under way is saved as far as it has come. */
export function SaveButtons({ capture }: { capture(): StoredCapture }) {
  const [outcome, setOutcome] = useOutcome(capture().id);
  const isDisabled = (outcome && 'progress' in outcome) || sizeOf(capture()) === 0;

  async function run(save: typeof saveZip) {
    let [read, size] = [0, 0];
    const onRead = (bytes: number) => {
      [read, size] = [read + bytes, size || sizeOf(capture())];
      setOutcome({ progress: read / size });
    };
    setOutcome({ progress: 0 });
    try {
      setOutcome({ saved: await save(capture, onRead) });
    } catch (cause) {
      // The user closed the picker.
      const isCancelled =
        read === 0 && cause instanceof DOMException && cause.name === 'AbortError';
      setOutcome(isCancelled ? undefined : { error: `Not saved: ${messageOf(cause)}` });
    }
  }

  return (
    <>
      {outcome && 'progress' in outcome && (
        <progress aria-label="Saving" value={outcome.progress} />
      )}
      {outcome && 'saved' in outcome && (
        <span class="outcome" role="status" title={outcome.saved}>
          Saved {outcome.saved}
        </span>
      )}
      {outcome && 'error' in outcome && (
        <span class="outcome error" role="alert" title={outcome.error}>
          {outcome.error}
        </span>
      )}
      <button type="button" disabled={isDisabled} onClick={() => run(saveZip)}>
        Save zip…
      </button>
      {window.showDirectoryPicker && (
        <button type="button" disabled={isDisabled} onClick={() => run(saveDirectories)}>
          Save folder…
        </button>
      )}
    </>
  );
}
