import type { Totals } from 'ctf-wasm/unstable';
import { counted, formatBytes, formatDuration } from '../format.js';
import type { Overview } from '../messages.js';

export function Summary({ overview, totals }: { overview: Overview; totals: Totals | undefined }) {
  const { dialects, streamCount, bytes } = overview;
  const { events = 0, beginNs, endNs, progress = 0, isComplete = false } = totals ?? {};
  const facts = [
    counted(events, 'event') + (isComplete ? '' : ' so far'),
    beginNs !== undefined && endNs !== undefined && formatDuration(endNs - beginNs),
    dialects.length > 1 && counted(dialects.length, 'trace'),
    counted(streamCount, 'stream'),
    formatBytes(bytes),
    ...new Set(dialects),
  ];
  return (
    <div class="summary" role="status" aria-busy={!isComplete}>
      <span>{facts.filter(Boolean).join(' · ')}</span>
      {!isComplete && <progress value={progress} aria-label="Counting events" />}
    </div>
  );
}
