// The opened traces in WebAssembly memory, and the jobs that run on them.

import type { Problem } from './api.js';
import { withFilterErrors } from './filter-error.js';
import { Opener, type Traces } from './generated/bindings.js';
import { answer, endReading } from './job.js';
import { withMetadataTexts } from './metadata-texts.js';
import { bytesOf } from './options.js';
import { fileProblem } from './problem.js';
import type { Listing, SourceFile } from './source.js';
import type { OpenOptions } from './source-types.js';
import { TraceError } from './trace-error.js';

/** As `src/traces.rs` writes it. */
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

const NO_METADATA = "there is no file named `metadata`; open the whole of a trace's folder";

export class Decoder {
  readonly files: readonly SourceFile[];
  readonly contents: Contents;
  #traces: Traces | undefined;
  #listing: Listing | undefined;
  /** Held weakly, so that the job of an abandoned iterator or cursor is collected with it. */
  readonly #jobs = new Set<WeakRef<Freeable>>();

  static async open(listing: Listing, { dialect, key }: OpenOptions): Promise<Decoder> {
    // The order settles ties between traces, and directories are listed in no fixed order.
    const files = listing.files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
    const sizes = Float64Array.from(files, (file) => file.size);
    const paths = files.map((file) => file.path);
    const opener = (
      listing.metadata
        ? Opener.ofStreams(paths, sizes, files.indexOf(listing.metadata))
        : new Opener(paths, sizes)
    ).configure(dialect, bytesOf(key));
    for (let request = opener.request(); request; request = opener.request()) {
      opener.fill(await answer(request, files));
    }
    const decoder = new Decoder(opener.finish(), files, listing.problems);
    const { traces, problems } = decoder.contents;
    if (traces.length > 0) {
      decoder.#listing = listing;
      return decoder;
    }
    const texts = decoder.assertOpen().metadataTexts();
    decoder.close();
    const error = problems.find((problem) => problem.severity === 'error');
    if (!error) throw new TraceError(fileProblem('', NO_METADATA));
    throw withMetadataTexts(new TraceError(error, problems), texts);
  }

  private constructor(traces: Traces, files: readonly SourceFile[], problems: readonly Problem[]) {
    const contents: Contents = traces.contents();
    this.#traces = traces;
    this.files = files;
    this.contents = { ...contents, problems: [...contents.problems, ...problems] };
  }

  get isOpen(): boolean {
    return this.#traces !== undefined;
  }

  /** Throws once the trace is closed. */
  assertOpen(): Traces {
    if (!this.#traces) throw new Error('the trace is closed');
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
    this.#listing?.close?.();
  }
}
