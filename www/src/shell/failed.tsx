import { FileButton, type OnInput } from '../controls/file-button.js';
import { type Input, inputOf, pickedFiles } from '../opening/input.js';
import { MetadataText } from '../panels/metadata.js';
import { ProblemList } from '../panels/problems.js';
import type { Failure } from '../protocol.js';

interface FailedProps {
  failure: Failure;
  input: Input | undefined;
  onInput: OnInput;
}

export function Failed({ failure: { problems, texts, isFault }, input, onInput }: FailedProps) {
  const files = input?.source && 'files' in input.source ? input.source.files : [];
  const [[path, text] = []] = texts;

  async function withMetadata(picked: File[]): Promise<Input> {
    const more = pickedFiles(picked);
    const all = [...files.filter(([its]) => its !== more[0]?.[0]), ...more];
    const { name, programs } = await inputOf(all);
    const source = { files: all, metadata: more[0]?.[0] };
    return { ...input, name, programs, problems: [], source };
  }

  return (
    <main class="failure">
      <section role="alert">
        <h2>{isFault ? 'The decoder has stopped' : 'This could not be opened as a trace'}</h2>
        <ProblemList problems={[...(input?.problems ?? []), ...problems]} />
      </section>
      <p>
        Drop another trace to try again.{' '}
        {files.length > 0 && texts.length === 0 && !isFault && (
          <>
            Is it a raw capture?{' '}
            <FileButton kind="file" onPick={(picked) => onInput(withMetadata(picked))}>
              Choose its metadata…
            </FileButton>
          </>
        )}
      </p>
      {text && <MetadataText text={text} problems={problems.filter(({ file }) => file === path)} />}
    </main>
  );
}
