// The histograms of two runs, one over the other.

import type { Overlay } from 'ctf-wasm';
import { formatDuration } from 'ctf-wasm/unstable';

const HEIGHT = 100;
const LABELS = 5;

/** A square root keeps a few outliers in sight beside the bulk. */
function outline(shares: readonly number[], most: number): string {
  const steps = shares.map((share) => `V${HEIGHT * (1 - Math.sqrt(share / most))}h1`);
  return shares.length > 0 ? `M0 ${HEIGHT}${steps.join('')}V${HEIGHT}` : '';
}

function Shapes({ overlay: { before, after } }: { overlay: Overlay }) {
  const most = Math.max(...before, ...after);
  const width = Math.max(before.length, after.length);
  return (
    <svg viewBox={`0 0 ${width} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
      <path class="before" d={outline(before, most)} />
      <path class="after" d={outline(after, most)} />
    </svg>
  );
}

interface SmallOverlayProps {
  overlay: Overlay;
  isShown: boolean;
  onClick(): void;
}

export function SmallOverlay({ overlay, isShown, onClick }: SmallOverlayProps) {
  const label = `Histograms of ${overlay.subject}`;
  return (
    <button
      type="button"
      class="overlay small"
      aria-label={label}
      title={label}
      aria-pressed={isShown}
      onClick={onClick}
    >
      <Shapes overlay={overlay} />
    </button>
  );
}

export function LargeOverlay({ overlay }: { overlay: Overlay }) {
  const [low, high] = [Math.log1p(overlay.minNs), Math.log1p(overlay.maxNs)];
  const labels = Array.from({ length: LABELS }, (_, index) =>
    formatDuration(Math.round(Math.expm1(low + ((high - low) * index) / (LABELS - 1))), 3),
  );
  return (
    <figure class="overlay large" aria-label={`${overlay.subject}, before and after`}>
      <figcaption>
        {overlay.subject}: the share of instances <span class="before">before</span> and{' '}
        <span class="after">after</span>, on a square-root scale
      </figcaption>
      <Shapes overlay={overlay} />
      <div class="scale">
        {labels.map((label, index) => (
          <span key={index}>{label}</span>
        ))}
      </div>
    </figure>
  );
}
