// Putting text on the clipboard.

import { useViewer } from '../state/context.js';

/** The newer clipboard API is missing from a page that a bridge serves to another machine. */
function copy(text: string): boolean {
  const onCopy = (event: ClipboardEvent) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  addEventListener('copy', onCopy);
  const isCopied = document.execCommand('copy');
  removeEventListener('copy', onCopy);
  return isCopied;
}

/** Gives a function that copies a text, and says what it has copied. */
export function useCopy(): (what: string, text: string | Promise<string>) => Promise<void> {
  const { say } = useViewer();
  return async (what, text) => {
    const isCopied = await Promise.resolve(text).then(copy, () => false);
    say(isCopied ? `Copied ${what}.` : 'It could not be copied. Try again.');
  };
}

export function CopyButton({ what, text }: { what: string; text(): string | Promise<string> }) {
  const [copyText, label] = [useCopy(), `Copy ${what}`];
  return (
    <button
      type="button"
      class="copy"
      aria-label={label}
      title={label}
      onClick={() => copyText(what, text())}
    />
  );
}
