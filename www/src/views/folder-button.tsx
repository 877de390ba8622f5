import { useRef } from 'preact/hooks';
import { type Input, pickedInput } from '../opening/input.js';

export function FolderButton({ onInput }: { onInput(input: Promise<Input>): void }) {
  const picker = useRef<HTMLInputElement>(null);

  function take(input: HTMLInputElement) {
    const files = [...(input.files ?? [])];
    // Picking the same folder again is then a change too.
    input.value = '';
    onInput(Promise.resolve(pickedInput(files)));
  }

  return (
    <>
      <button type="button" onClick={() => picker.current?.click()}>
        Open folder…
      </button>
      <input
        ref={picker}
        type="file"
        hidden
        {...{ webkitdirectory: true }}
        onChange={(event) => take(event.currentTarget)}
      />
    </>
  );
}
