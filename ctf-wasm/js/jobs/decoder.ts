// The opened traces in WebAssembly memory, and the jobs that run on them.

import type { Problem } from '../api/events.js';
import { withFilterErrors } from '../api/filter-error.js';
import { withMetadataTexts } from '../api/metadata-texts.js';
import { bytesOf } from '../api/options.js';
import { fileProblem, messageOf } from '../api/problem.js';
import type { OpenOptions } from '../api/sources.js';
import { TraceError } from '../api/trace-error.js';
import { PendingCalls, untilAborted } from '../async/waits.js';
import { isUnavailable } from '../files/failed-read.js';
import { type Listing, pathsAndSizes, type SourceFile } from '../files/files.js';
import { explainNoTrace } from '../files/no-trace.js';
import type { Opener, ReadRequest, Traces } from '../generated/bindings.js';
import type { Instance } from '../wasm/instance.js';
import { instance } from '../wasm/load.js';
import { answer, endReading, type Job } from './job.js';

/** As `src/full/traces.rs` writes it. */
interface Contents {
  readonly traces: readonly { path: string; metadataFile: number; dialect: string }[];
  readonly streams: readonly { name: string; trace: number; file: number }[];
  readonly problems: readonly Problem[];
}

interface Freeable {
  free(): void;
}

function free(job: Freeable | undefined): void {
  if (job) endReading(job);
  job?.free();
}

const CLOSED = 'the trace is closed';

/** Gives the bytes, or the reason why the job must do without the file. */
type Answerer = (
  request: ReadRequest,
  files: readonly SourceFile[],
  job?: Job,
) => Promise<Uint8Array | string>;

/** Whoever writes a folder that is followed may remove files from it, or cut them. */
const answerIfThere: Answerer = (...asked) =>
  answer(...asked).catch((failure: Error) => {
    if (!isUnavailable(failure.cause)) throw failure;
    return messageOf(failure.cause);
  });

type Reading = Pick<OpenOptions, 'dialect' | 'key'> & { readonly isFollowed?: boolean };

/** The order settles ties between traces, and directories are listed in no fixed order. */
function sorted({ files }: Listing): SourceFile[] {
  return files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
}

/** An opener that has read all that it needs. */
async function openerOf(
  { bindings: { Opener } }: Instance,
  listing: Listing,
  { dialect, key, isFollowed }: Reading,
  answerer: Answerer,
  earlier?: Traces,
): Promise<Opener> {
  const files = sorted(listing);
  const fresh = (
    listing.metadata
      ? Opener.ofStreams(...pathsAndSizes(files), files.indexOf(listing.metadata))
      : new Opener(...pathsAndSizes(files))
  ).configure(dialect, bytesOf(key), isFollowed);
  const opener = earlier ? fresh.after(earlier) : fresh;
  try {
    for (let step = opener.step(); step; step = opener.step()) {
      if (step !== true) opener.fill(await answerer(step, files));
    }
    return opener;
  } catch (cause) {
    opener.free();
    throw cause;
  }
}

export class Decoder {
  files: readonly SourceFile[];
  /** Another object once a growing trace has other streams or classes. */
  contents: Contents;
  /** How often a growing trace has settled further. It is undefined for one that does not grow. */
  settlements: number | undefined;
  /** Whether some program names the addresses. */
  hasNames = false;
  answer: Answerer = answer;
  /** Where other workers help with the index, it is awaited after each step of that. */
  serveHelpers: (() => Promise<void>) | undefined;
  /** The calls that are waiting for reads, which `close` ends. */
  readonly waits = new PendingCalls();
  readonly #instance: Instance;
  readonly #reading: Reading;
  #traces: Traces | undefined;
  #listing: Listing | undefined;
  /** Held weakly, so that the job of an abandoned iterator or cursor is collected with it. */
  readonly #jobs = new Set<WeakRef<Freeable>>();
  /** For jobs that began before the files were numbered anew. */
  readonly #formerFiles = new WeakMap<object, readonly SourceFile[]>();

  static async open(listing: Listing, reading: Reading, signal: AbortSignal): Promise<Decoder> {
    const home = instance();
    const opener = await openerOf(home, listing, reading, (...asked) =>
      untilAborted(answer(...asked), signal),
    );
    const decoder = new Decoder(home, opener.finish(), listing, reading);
    const { traces, problems } = decoder.contents;
    if (traces.length > 0) {
      decoder.#listing = listing;
      return decoder;
    }
    const texts = decoder.assertOpen().metadataTexts();
    decoder.close();
    const error = problems.find((problem) => problem.severity === 'error');
    if (!error) throw new TraceError(fileProblem('', explainNoTrace('loose', listing.files)));
    throw withMetadataTexts(new TraceError(error, problems), texts);
  }

  /** A decoder for following a folder. It has no files until it grows. */
  static empty(reading: Reading): Decoder {
    const traces = new (instance().bindings.Opener)(...pathsAndSizes([])).finish();
    const decoder = new Decoder(instance(), traces, { files: [], problems: [] }, reading);
    decoder.answer = answerIfThere;
    return decoder;
  }

  private constructor(home: Instance, traces: Traces, listing: Listing, reading: Reading) {
    const contents: Contents = traces.contents();
    this.#traces = traces;
    this.#instance = home;
    this.#reading = reading;
    this.files = sorted(listing);
    this.contents = { ...contents, problems: [...contents.problems, ...listing.problems] };
  }

  /** Goes on with the files as they are now. If `isLast`, they will not grow again. */
  async grow(listing: Listing, isLast: boolean): Promise<void> {
    const files = sorted(listing);
    const isAsItWas = ({ path, size }: SourceFile, index: number) =>
      this.files[index]?.path === path && this.files[index].size === size;
    this.settlements ??= 0;
    if (!isLast && files.length === this.files.length && files.every(isAsItWas)) return;
    if (isLast || !this.assertOpen().resize(...pathsAndSizes(files))) {
      const earlier = isLast ? undefined : this.assertOpen();
      const answerer: Answerer = (...asked) => this.waits.for(this.answer(...asked));
      const reading = { ...this.#reading, isFollowed: true };
      const opener = await openerOf(this.#instance, listing, reading, answerer, earlier);
      const isSame = this.assertOpen().adopt(opener);
      const contents: Contents = this.assertOpen().contents();
      if (isSame) Object.assign(this.contents, { problems: contents.problems });
      else this.#renumber(contents);
    }
    this.files = files;
  }

  /** Once the index is complete, lets the jobs that follow read further. Says whether they may. */
  settle(isLast: boolean): boolean {
    const isFurther = this.assertOpen().settle(performance.now(), isLast);
    this.settlements = (this.settlements ?? 0) + Number(isFurther);
    return isFurther;
  }

  filesOf(job: object): readonly SourceFile[] {
    return this.#formerFiles.get(job) ?? this.files;
  }

  /** Says that a job has gone over to the files as they are now. */
  renew(job: object): void {
    this.#formerFiles.delete(job);
  }

  #renumber(contents: Contents): void {
    for (const reference of this.#jobs) {
      const job = reference.deref();
      if (job) this.#formerFiles.set(job, this.filesOf(job));
    }
    this.contents = contents;
  }

  /** A warning, if a capture went on after a restart in folders that are not among the traces. */
  get leftOutRuns(): Problem | undefined {
    const sentence = this.assertOpen().leftOutRuns();
    if (sentence === undefined) return undefined;
    const message = `${sentence}; open those folders too`;
    return { ...fileProblem('', message), severity: 'warning', kind: 'restart' };
  }

  /** Where opening the same source again would find new files. */
  get folders(): readonly string[] {
    const ofTraces = this.contents.traces.map(({ path }) => path);
    return [...(this.#listing?.folders ?? []), ...(this.#listing?.metadata ? [] : ofTraces)];
  }

  get isOpen(): boolean {
    return this.#traces !== undefined && !this.#instance.hasFailed;
  }

  /** Throws once the trace is closed, or the decoder has failed. */
  assertOpen(): Traces {
    if (!this.#traces) throw new Error(CLOSED);
    this.#instance.check();
    return this.#traces;
  }

  /** Makes something in WebAssembly memory, which `stop` or `close` frees. */
  start<Started extends Freeable>(start: (traces: Traces) => Started): Started {
    const job = withFilterErrors(() => start(this.assertOpen()));
    this.#jobs.add(new WeakRef(job));
    return job;
  }

  stop(job: Freeable): void {
    for (const reference of this.#jobs) {
      const held = reference.deref();
      if (held === job) free(job);
      if (held === job || !held) this.#jobs.delete(reference);
    }
  }

  close(): void {
    for (const reference of this.#jobs) free(reference.deref());
    this.#jobs.clear();
    free(this.#traces);
    this.#traces = undefined;
    this.waits.end(new Error(CLOSED));
    this.#listing?.close?.();
  }
}
