import { useLayoutEffect, useState } from 'preact/hooks';
import { droppedInput } from './dropped.js';
import type { Input } from './input.js';

/** Makes the whole window take dropped files. Returns whether some are being held over it. */
export function useDrop(onInput: (input: Promise<Input>) => void): boolean {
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
      onInput(droppedInput(data));
    });
    return () => listening.abort();
  }, [onInput]);
  return isHeld;
}
