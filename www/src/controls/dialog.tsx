import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';

interface DialogProps {
  title: string;
  /** Its CSS classes. */
  kind: string;
  onClose(): void;
  children: ComponentChildren;
}

/** It is open for as long as it is rendered. */
export function Dialog({ title, kind, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement | null>(null);
  return (
    <dialog
      class={kind}
      aria-label={title}
      ref={(element) => {
        if (element && !dialog.current) queueMicrotask(() => element.showModal());
        dialog.current ??= element;
      }}
      onClose={onClose}
    >
      <form method="dialog">
        <h2>{title}</h2>
        <button type="submit">Close</button>
      </form>
      {children}
    </dialog>
  );
}
