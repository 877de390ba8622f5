import { useLayoutEffect, useState } from 'preact/hooks';
import { droppedInput } from './dropped.js';
import type { Input } from './input.js';

type OnDrop = (input: Promise<Input>) => void;

/** What takes drops in place of the page, and what to say while files are held over it. */
let target: { readonly onDrop: OnDrop; readonly hint: string } | undefined;

export function useDropTarget(onDrop: OnDrop | undefined, hint: string): void {
  useLayoutEffect(() => {
    target = onDrop && { onDrop, hint };
    return () => {
      target = undefined;
    };
  }, [onDrop, hint]);
}

/** Makes the whole window take dropped files. While some are held over it, it says what a drop does. */
export function useDrop(onInput: OnDrop): string | undefined {
  const [isHeld, setHeld] = useState(false);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const listen = (
      type: 'dragenter' | 'dragover' | 'dragleave' | 'drop',
      act: (data: DataTransfer) => void,
    ) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        act(event.dataTransfer);
      };
      addEventListener(type, listener, { signal: listening.signal });
    };
    listen('dragenter', () => setHeld(true));
    listen('dragover', () => setHeld(true));
    listen('dragleave', () => setHeld(false));
    listen('drop', (data) => {
      setHeld(false);
      (target?.onDrop ?? onInput)(droppedInput(data));
    });
    return () => listening.abort();
  }, [onInput]);
  return isHeld ? (target?.hint ?? 'Drop to open') : undefined;
}
