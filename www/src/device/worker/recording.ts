// One capture: reading its link, and its timers.

import { LinkClock, messageOf, type Recorder, TICK_MS } from 'ctf-wasm/unstable';
import type { CaptureWriter, LinkStatus } from './capture-writer.js';
import { attempt, CUT, delay, type Link } from './link.js';

/** After this long with no bytes, a whole packet need not wait to see what follows it. */
const LULL_MS = 5;
const SECOND_MS = 1000;
/** How long to wait for something valid before saying why none may have come. */
const PATIENCE_MS = 2000;
/** Once told to stop, Zephyr holds its last events for 100 ms, and then has to send them. */
const TAIL_SILENCE_MS = 200;
const LONGEST_TAIL_MS = 500;
const CLOSE_PATIENCE_MS = 2000;
/** With this much waiting for storage, the link is not read. */
const MOST_WAITING_BYTES = 16 << 20;

export class Recording {
  readonly #recorder: Recorder;
  readonly #clock: LinkClock;
  readonly #link: Link;
  readonly #writer: CaptureWriter;
  readonly #commandsZephyr: boolean;
  readonly #started = performance.now();
  #news: LinkStatus = { ending: null, advice: null, bytesPerSecond: 0 };
  #flushing: Promise<void> | undefined;
  #sending: Promise<void> | undefined;
  #closing: Promise<void> | undefined;
  #lullTimer: number | undefined;
  #heard = Number.NEGATIVE_INFINITY;
  /** Whether the link goes unread, until storage has caught up. */
  #isHeld = false;
  /** When the rate was last worked out, and the counts at that time. */
  #reviewed = { time: this.#started, receivedBytes: 0, acceptedBytes: 0 };
  /** The bytes that had come when advice was last worked out. */
  #advised = -1;

  constructor(recorder: Recorder, link: Link, writer: CaptureWriter, commandsZephyr: boolean) {
    this.#recorder = recorder;
    this.#clock = new LinkClock(recorder);
    this.#link = link;
    this.#writer = writer;
    this.#commandsZephyr = commandsZephyr;
  }

  /** Resolves once the capture has ended and is stored. */
  async run(): Promise<void> {
    const ticker = setInterval(() => this.#tick(), TICK_MS);
    void this.#flush();
    this.#enable();
    const failure = await this.#read().catch(messageOf);
    clearInterval(ticker);
    clearTimeout(this.#lullTimer);
    const ending = failure ? 'failed' : this.#closing ? 'interrupted' : 'disconnected';
    await this.stop();
    if (ending === 'interrupted') this.#recorder.leave_early();
    this.#recorder.end();
    const isBarren = this.#recorder.counts().acceptedBytes === 0;
    await this.#flushing;
    const cause = this.#recorder.mishap(true) ?? this.#recorder.undecodable_advice();
    await this.#writer.flush({
      ending,
      advice: failure ?? cause ?? (isBarren ? this.#advice() : null),
      bytesPerSecond: 0,
    });
  }

  stop(): Promise<void> {
    this.#closing ??= (async () => {
      if (this.#commandsZephyr) {
        await attempt(this.#command('disable'), TAIL_SILENCE_MS);
        await attempt(this.#untilSilent(), LONGEST_TAIL_MS);
      }
      await attempt(this.#link.close(), CLOSE_PATIENCE_MS);
    })();
    return this.#closing;
  }

  async #untilSilent(): Promise<void> {
    for (let left = TAIL_SILENCE_MS; left > 0; ) {
      await delay(left);
      left = this.#heard + TAIL_SILENCE_MS - performance.now();
    }
  }

  async #read(): Promise<undefined> {
    for await (const bytes of this.#link.read()) {
      if (bytes === CUT) this.#recorder.cut();
      else if (bytes.length > 0) this.#receive(bytes);
      while (this.#recorder.waiting_bytes() >= MOST_WAITING_BYTES) {
        this.#isHeld = true;
        await this.#flush();
        this.#isHeld = false;
      }
    }
  }

  #receive(bytes: Uint8Array): void {
    this.#clock.beforeBytes();
    this.#heard = performance.now();
    this.#recorder.push(bytes);
    clearTimeout(this.#lullTimer);
    this.#lullTimer = setTimeout(() => this.#isHeld || this.#recorder.lull(), LULL_MS);
  }

  #tick(): void {
    const now = performance.now();
    if (this.#isHeld) this.#clock.hold();
    else this.#clock.tick();
    if (now >= this.#reviewed.time + SECOND_MS) this.#review(now);
    if (this.#writer.failure) void this.stop();
    void this.#flush();
  }

  #review(time: number): void {
    const { receivedBytes, acceptedBytes } = this.#recorder.counts();
    const last = this.#reviewed;
    this.#reviewed = { time, receivedBytes, acceptedBytes };
    // The target may have rebooted behind a link that stayed up.
    if (acceptedBytes === last.acceptedBytes) this.#enable();
    const mending = this.#recorder.undecodable_advice();
    let advice = mending ?? (acceptedBytes > 0 ? null : this.#news.advice);
    // Advice is slow to work out, so it is renewed only once the bytes have doubled.
    if (
      !mending &&
      acceptedBytes === 0 &&
      time >= this.#started + PATIENCE_MS &&
      receivedBytes > 2 * this.#advised
    ) {
      [advice, this.#advised] = [this.#advice(), receivedBytes];
    }
    advice = this.#recorder.mishap(false) ?? advice;
    const bytesPerSecond = Math.round(
      ((receivedBytes - last.receivedBytes) * SECOND_MS) / (time - last.time),
    );
    this.#news = { ending: null, advice, bytesPerSecond };
  }

  #advice(): string {
    return this.#recorder.advice(this.#link.baud !== undefined);
  }

  #flush(): Promise<void> {
    this.#flushing ??= this.#writer.flush(this.#news).finally(() => {
      this.#flushing = undefined;
    });
    return this.#flushing;
  }

  /** A failure to send is not reported: the target stays silent, and the user gets advice on that. */
  #enable(): void {
    if (!this.#commandsZephyr || this.#closing) return;
    this.#sending ??= this.#command('enable')
      .catch(() => undefined)
      .then(() => {
        this.#sending = undefined;
      });
  }

  /** Zephyr's UART back end waits for a CR. Its USB one compares the whole message. */
  #command(word: string): Promise<void> {
    return this.#link.send(
      new TextEncoder().encode(this.#link.keepsMessagesApart ? word : `${word}\r`),
    );
  }
}
