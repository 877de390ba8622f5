import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import { type Input, inputOf, pickedFiles } from '../opening/input.js';

export type OnInput = (input: Promise<Input>) => void;

interface FileButtonProps {
  kind: 'folder' | 'files' | 'file';
  accept?: string;
  onPick(files: File[]): void;
  children: ComponentChildren;
}

export function FileButton({ kind, accept, onPick, children }: FileButtonProps) {
  const picker = useRef<HTMLInputElement>(null);

  function take(input: HTMLInputElement) {
    const files = [...(input.files ?? [])];
    // Cleared, so that picking the same file again also fires a change.
    input.value = '';
    onPick(files);
  }

  return (
    <>
      <button type="button" onClick={() => picker.current?.click()}>
        {children}
      </button>
      <input
        ref={picker}
        type="file"
        hidden
        accept={accept}
        multiple={kind === 'files'}
        {...(kind === 'folder' && { webkitdirectory: true })}
        onChange={(event) => take(event.currentTarget)}
      />
    </>
  );
}

export function OpenButtons({ onInput }: { onInput: OnInput }) {
  const onPick = (files: File[]) => onInput(inputOf(pickedFiles(files)));
  return (
    <>
      <FileButton kind="folder" onPick={onPick}>
        Open folder…
      </FileButton>
      <FileButton kind="files" onPick={onPick}>
        Open files…
      </FileButton>
    </>
  );
}
