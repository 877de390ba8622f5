import type { EventOptions, Problem, Trace, TraceEvent } from './api.js';
import { count } from './count.js';
import type { Decoder } from './decoder.js';
import { EventCursor } from './event-cursor.js';
import { readFieldTexts } from './field-text.js';
import { rejectUnknownOptions } from './options.js';
import { ProblemLog } from './problem-log.js';
import { QUERIES, type Queries } from './queries.js';
import { Unbatched } from './unbatched.js';
import { readFields } from './values.js';

export class OpenedTrace implements Trace {
  readonly #decoder: Decoder;
  readonly #log: ProblemLog;

  constructor(decoder: Decoder) {
    this.#decoder = decoder;
    this.#log = new ProblemLog(decoder.contents.problems);
  }

  get problems(): readonly Problem[] {
    return this.#log.problems;
  }

  events(options: EventOptions = {}): AsyncIterableIterator<TraceEvent> {
    rejectUnknownOptions(options, ['onProblem']);
    return new Unbatched(this.#batches(options), () => this.#decoder.isOpen);
  }

  async *#batches({ onProblem }: EventOptions): AsyncGenerator<TraceEvent[], void> {
    const cursor = new EventCursor(this.#decoder, readFields);
    try {
      while (!cursor.isDone) {
        yield await cursor.read(0, Infinity);
        this.#decoder.assertOpen();
        if (cursor.problem) {
          this.#log.add(cursor.problem);
          onProblem?.(cursor.problem);
        }
      }
    } finally {
      cursor.close();
    }
  }

  close(): void {
    this.#decoder.close();
  }

  [QUERIES](): Queries {
    const decoder = this.#decoder;
    const { traces, streams } = decoder.contents;
    const used = new Set([
      ...traces.map((trace) => trace.metadataFile),
      ...streams.map((stream) => stream.file),
    ]);
    return {
      files: decoder.files.filter((_, index) => used.has(index)),
      dialects: traces.map((trace) => trace.dialect),
      streamCount: streams.length,
      rows: () => new EventCursor(decoder, readFieldTexts),
      count: () => count(decoder),
    };
  }
}
