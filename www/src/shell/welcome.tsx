// The page before a trace is open.

import { type OnInput, OpenButtons } from '../controls/file-button.js';
import { ConnectButton } from '../device/connect.js';
import { EarlierCaptures } from '../device/earlier.js';
import type { ProgramFile } from '../protocol.js';

interface WelcomeProps {
  onInput: OnInput;
  onSample(): void;
  /** Those that were dropped ahead of a trace. */
  programs: readonly ProgramFile[];
}

export function Welcome({ onInput, onSample, programs }: WelcomeProps) {
  return (
    <main class="welcome">
      <svg viewBox="0 0 120 40" aria-hidden="true">
        <path d="M2 30h16V10h22v20h10V10h8v20h26V10h20v20h14" />
      </svg>
      <h2>Drop a trace here</h2>
      <p>
        A Common Trace Format trace from Zephyr, barectf, LTTng, perf, ROS 2 or hw-bridge: its
        folder, a zip or tar archive, JSON CTF, or a raw capture together with its metadata. Several
        merge by time, and the program’s ELF file names its addresses.
      </p>
      {programs.length > 0 && (
        <p role="status">
          <strong>{programs.map(({ path }) => path).join(', ')}</strong> will name the addresses of
          the trace that you open next.
        </p>
      )}
      <div class="choices">
        <OpenButtons onInput={onInput} />
        <ConnectButton onInput={onInput} />
        <button type="button" class="primary" onClick={onSample}>
          Try a sample
        </button>
      </div>
      <p>It is decoded in this browser, whatever its size. Nothing is uploaded.</p>
      <EarlierCaptures onInput={onInput} />
      {/* Finding the table's fonts takes 30 ms, which the first rows then need not wait for. */}
      <code class="unseen" aria-hidden="true">
        0 us <b>#</b> ↑↓
      </code>
    </main>
  );
}

export function Opening({
  progress,
  onCancel,
}: {
  progress: number | undefined;
  onCancel(): void;
}) {
  return (
    <main class="notice">
      <p>Opening…</p>
      <progress
        aria-label="Opening"
        {...(progress !== undefined && progress < 1 && { value: progress })}
      />
      <button type="button" onClick={onCancel}>
        Cancel
      </button>
    </main>
  );
}
