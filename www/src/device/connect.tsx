// The dialog that begins a capture.

import { createPortal } from 'preact';
import { useState } from 'preact/hooks';
import { Dialog } from '../controls/dialog.js';
import type { OnInput } from '../controls/file-button.js';
import { pickedFiles } from '../opening/input.js';
import { programsAmong } from '../opening/programs.js';
import { canConnect } from './boards.js';
import { captureInput } from './capture-input.js';
import { ConnectForm } from './connect-form.js';
import type { Connection } from './connection.js';

export function ConnectButton({ onInput }: { onInput: OnInput }) {
  const [isOpen, setOpen] = useState(false);

  /** If the metadata was in an ELF file, that names addresses too. */
  function show(connection: Connection, metadata: File | undefined) {
    setOpen(false);
    const input = captureInput(connection, <ConnectButton onInput={onInput} />);
    const found = programsAmong(pickedFiles(metadata ? [metadata] : []));
    onInput(found.then((programs) => ({ ...input, programs })));
  }

  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        Connect a board…
      </button>
      {/* The dialog must not inherit the styles of the button's container. */}
      {isOpen &&
        createPortal(
          <Dialog title="Connect a board" kind="connect" onClose={() => setOpen(false)}>
            {canConnect() ? <ConnectForm onConnected={show} /> : <Unsupported />}
          </Dialog>,
          document.body,
        )}
    </>
  );
}

function Unsupported() {
  return (
    <div role="alert">
      <p>
        {isSecureContext
          ? 'This browser has neither Web Serial nor WebUSB, so it cannot reach a board. Chrome and Edge have both.'
          : 'Browsers offer Web Serial and WebUSB only to a secure page. Open this one from disk, from localhost or over HTTPS, in Chrome or Edge.'}
      </p>
      <p>Or capture with the bridge, which shows the trace live in any browser:</p>
      <pre>hw-bridge capture --serial PORT --metadata FILE -o trace --serve</pre>
    </div>
  );
}
