import { DISPOSE } from '../api/closable.js';
import type { DeviceDecoder, DeviceOptions } from '../api/device.js';
import type { Fields, Problem, TraceEvent } from '../api/events.js';
import { bytesOf, rejectUnknownOptions } from '../api/options.js';
import { reportTo, TraceError } from '../api/trace-error.js';
import { type DecodedEvent, EventReader } from '../events/event-reader.js';
import { FlatEvents } from '../events/flat-events.js';
import { readFields } from '../events/values.js';
import type { DecodedItem, LinkDecoder } from '../generated/bindings.js';
import { bindings, type Loader, load } from '../wasm/load.js';
import { LinkClock } from './link-clock.js';

const OPTIONS = ['metadata', 'framing', 'name', 'dialect', 'key', 'onProblem', 'strict', 'wasm'];
/** WebAssembly memory never shrinks, so a large push goes in by pieces. */
const PIECE_BYTES = 64 << 10;

export async function openDevice(loader: Loader, options: DeviceOptions): Promise<DeviceDecoder> {
  rejectUnknownOptions(options, OPTIONS);
  const { name = 'device', metadata, framing = [], dialect, key } = options;
  if (!(metadata === undefined || typeof metadata === 'string' || metadata instanceof Uint8Array)) {
    throw new TypeError('`metadata` is its text, or a Uint8Array');
  }
  await load(loader, options.wasm);
  try {
    const framings = [framing].flat().flatMap((names) => names.split(','));
    return new Device(
      new (bindings().LinkDecoder)(name, bytesOf(metadata), framings, dialect, bytesOf(key)),
      name,
      options,
    );
  } catch (cause) {
    if (!Array.isArray(cause)) throw cause;
    throw new TraceError(
      cause.find((problem: Problem) => problem.severity === 'error') ?? cause[0],
      cause,
    );
  }
}

class Device implements DeviceDecoder {
  #link: LinkDecoder | undefined;
  readonly #name: string;
  readonly #options: DeviceOptions;
  /** For each stream, under the metadata of this edition. */
  readonly #readers = new Map<string, EventReader<Fields>>();
  #edition = -1;
  #decoded: DecodedItem | undefined;
  /** The events that came before a problem that was thrown. The next call gives them. */
  #events: DecodedEvent<Fields>[] = [];
  /** It exists from the first tick on. Without ticks the bytes may be a file's, whose timing says nothing. */
  #clock: LinkClock | undefined;

  constructor(link: LinkDecoder, name: string, options: DeviceOptions) {
    this.#link = link;
    this.#name = name;
    this.#options = options;
  }

  push(data: ArrayBuffer | ArrayBufferView): TraceEvent[] {
    if (!(data instanceof ArrayBuffer || ArrayBuffer.isView(data)))
      throw new TypeError('expected bytes');
    const bytes = ArrayBuffer.isView(data)
      ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
      : new Uint8Array(data);
    this.#open();
    if (bytes.length > 0) this.#clock?.beforeBytes();
    const problems: Problem[] = [];
    for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
      this.#open().push(bytes.subarray(start, start + PIECE_BYTES));
      this.#unpack(problems);
    }
    return this.#deliver(problems);
  }

  tick(): TraceEvent[] {
    const link = this.#open();
    this.#clock ??= new LinkClock(link);
    this.#clock.tick();
    return this.#deliver([]);
  }

  end(): TraceEvent[] {
    this.#open().end();
    try {
      return this.#deliver([]);
    } finally {
      this.close();
    }
  }

  close(): void {
    this.#link?.free();
    this.#link = undefined;
  }

  [DISPOSE](): void {
    this.close();
  }

  #open(): LinkDecoder {
    if (!this.#link) throw new Error('the decoder is closed');
    return this.#link;
  }

  #deliver(problems: Problem[]): TraceEvent[] {
    this.#unpack(problems);
    for (const problem of problems) reportTo(this.#options, problem);
    const events = this.#events;
    this.#events = [];
    return events;
  }

  #unpack(problems: Problem[]): void {
    for (let decoded = this.#open().take(); decoded; decoded = this.#open().take()) {
      this.#decoded = decoded;
      const flat = decoded.flat();
      if (flat) this.#readerOf(decoded).read(new FlatEvents(flat), this.#events);
      else problems.push(decoded.problem());
      decoded.free();
    }
  }

  #readerOf(decoded: DecodedItem): EventReader<Fields> {
    const [name, edition]: [string, number] = decoded.origin();
    if (edition !== this.#edition) this.#readers.clear();
    this.#edition = edition;
    const classes = { shape: (eventClass: number) => this.#decoded?.shape(eventClass) };
    const reader =
      this.#readers.get(name) ??
      new EventReader(() => ({ name, trace: this.#name, classes }), readFields);
    this.#readers.set(name, reader);
    return reader;
  }
}
