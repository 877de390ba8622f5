// Moving what a recorder has accepted into storage, and telling what is there.

import { type FileWrite, messageOf, type Recorder } from 'ctf-wasm/unstable';
import type { CaptureRun, CaptureState } from '../../capture.js';
import { formatCount } from '../../format.js';
import { type StoredCapture, storeCapture } from '../storage.js';
import { nameOfError } from './link.js';

/** Every state lists them all, and a board that restarts without end makes ever more. */
const MOST_FILES = 10_000;

/** What only the reader of the link knows. */
export type LinkStatus = Pick<CaptureState, 'ending' | 'advice' | 'bytesPerSecond'>;

export class CaptureWriter {
  /** Why nothing more can be stored. */
  failure: string | undefined;
  readonly #recorder: Recorder;
  readonly #tell: (capture: StoredCapture) => void;
  #capture: StoredCapture;
  #told = '';

  constructor(recorder: Recorder, capture: StoredCapture, tell: (capture: StoredCapture) => void) {
    this.#recorder = recorder;
    this.#capture = capture;
    this.#tell = tell;
  }

  /** One call must have finished before the next. */
  async flush(news: LinkStatus): Promise<void> {
    const {
      lostPackets = null,
      lostEvents = null,
      rejectedBytes,
      linkErrors,
    } = this.#recorder.counts();
    const counted = { ...this.#capture.state, ...news, lostPackets, lostEvents, rejectedBytes };
    const captureWith = (state: CaptureState) => ({ ...this.#capture, linkErrors, state });
    const pieces = this.#recorder.take_writes();
    this.#capture = captureWith(counted);
    if (pieces.length > 0 && !this.failure) {
      try {
        const { runs, placed } = place(pieces, this.#capture);
        const grown = captureWith({ ...counted, runs });
        await storeCapture(grown, placed);
        this.#capture = grown;
      } catch (cause) {
        this.failure = explain(cause);
      }
    }
    if (news.ending !== null) await this.#storeEnding();
    const text = JSON.stringify([linkErrors, this.#capture.state]);
    if (text !== this.#told) this.#tell(this.#capture);
    this.#told = text;
  }

  async #storeEnding(): Promise<void> {
    const { state } = this.#capture;
    if (this.failure) {
      this.#capture = {
        ...this.#capture,
        state: { ...state, ending: 'failed', advice: this.failure },
      };
    }
    if (!state.runs[0]?.files.length) return;
    // Full storage may refuse even this. The record that it has still fits the bytes.
    await storeCapture(this.#capture, []).catch(() => undefined);
  }
}

/** The offset of each piece, and the runs once they have them all. */
function place(pieces: readonly FileWrite[], { name: first, state }: StoredCapture) {
  const runs: CaptureRun[] = [...state.runs];
  const placed = pieces.map((piece) => {
    const [run, name, bytes, replaces] = piece;
    const { files = [] } = runs[run] ?? {};
    const old = files.find((file) => file.name === name);
    const offset = replaces ? 0 : (old?.size ?? 0);
    const grown = { name, size: offset + bytes.length };
    runs[run] = {
      name: run === 0 ? first : `${first}-${run + 1}`,
      files: old ? files.map((file) => (file === old ? grown : file)) : [...files, grown],
    };
    return [piece, offset] as const;
  });
  if (runs.reduce((sum, run) => sum + run.files.length, 0) > MOST_FILES) {
    throw new Error(`its restarts and streams make more than ${formatCount(MOST_FILES)} files`);
  }
  return { runs, placed };
}

function explain(cause: unknown): string {
  return nameOfError(cause) === 'QuotaExceededError'
    ? 'The browser’s storage is full. What came before is kept: save it, and delete earlier captures to make room.'
    : `No more of the capture can be stored (${messageOf(cause)}). What came before is kept.`;
}
