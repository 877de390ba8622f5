// Rows of the form that connects a board.

import { FileButton } from '../controls/file-button.js';

interface SelectProps<Value> {
  label: string;
  options: readonly (readonly [Value, text: string])[];
  whenEmpty?: string;
  value: Value | undefined;
  onChoose(value: Value): void;
}

export function SelectField<Value>({
  label,
  options,
  whenEmpty,
  value,
  onChoose,
}: SelectProps<Value>) {
  return (
    <label>
      {label}
      <select
        aria-label={label}
        disabled={options.length === 0}
        onChange={({ currentTarget }) => {
          const option = options[currentTarget.selectedIndex];
          if (option) onChoose(option[0]);
        }}
      >
        {options.length === 0 && <option>{whenEmpty}</option>}
        {options.map(([its, text]) => (
          <option key={text} selected={its === value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

interface FileProps {
  label: string;
  whenEmpty: string;
  accept?: string;
  file: File | undefined;
  onChoose(file: File | undefined): void;
}

export function FileField({ label, whenEmpty, accept, file, onChoose }: FileProps) {
  const noun = label.toLowerCase();
  return (
    <>
      <span>{label}</span>
      <div class="control">
        <FileButton kind="file" accept={accept} onPick={([picked]) => onChoose(picked ?? file)}>
          Choose {noun}…
        </FileButton>
        <span class={file ? 'file-name' : 'key'}>{file?.name ?? whenEmpty}</span>
        {file && (
          <button
            type="button"
            class="icon"
            aria-label={`Remove the ${noun}`}
            onClick={() => onChoose(undefined)}
          >
            ×
          </button>
        )}
      </div>
    </>
  );
}
