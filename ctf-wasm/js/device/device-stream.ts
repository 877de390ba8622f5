import type { DeviceDecoder, DeviceStream } from '../api/device.js';
import type { TraceEvent } from '../api/events.js';
import { TICK_MS } from './link-clock.js';

/** After the last bytes, one tick notes them and the next the silence. A late one takes another. */
const TICKS_AFTER_BYTES = 3;

type Controller = TransformStreamDefaultController<TraceEvent>;

/** A stream that is abandoned is collected, and its ticks end with it. */
function callIfAlive(tick: WeakRef<() => void>): void {
  tick.deref()?.();
}

export function deviceStream(open: () => Promise<DeviceDecoder>): DeviceStream {
  let decoder: DeviceDecoder;
  let output: Controller;
  let timer: ReturnType<typeof setTimeout> | undefined;
  /** The ticks that may still let events out. Later ones only show that the host is listening. */
  let ticksLeft = 0;

  /** Says whether the stream goes on. */
  function pass(decode: () => TraceEvent[]): boolean {
    try {
      for (const event of decode()) output.enqueue(event);
      return true;
    } catch (cause) {
      // Enqueuing also throws once the reader has cancelled.
      clearTimeout(timer);
      decoder.close();
      output.error(cause);
      return false;
    }
  }

  function tick(): void {
    // While events wait for the reader no bytes are taken, which is no silence of the device.
    const isHeld = --ticksLeft < 0 && (output.desiredSize ?? 0) < 0;
    if (isHeld || pass(() => decoder.tick())) schedule();
  }

  function schedule(): void {
    clearTimeout(timer);
    if (ticksLeft > 0) {
      timer = setTimeout(tick, TICK_MS);
    } else {
      timer = setTimeout(callIfAlive, TICK_MS, new WeakRef(tick));
      // Node may exit meanwhile.
      Object(timer).unref?.();
    }
  }

  const transformer: Transformer<ArrayBuffer | ArrayBufferView, TraceEvent> & { cancel(): void } = {
    async start(controller) {
      [decoder, output] = [await open(), controller];
      schedule();
    },
    transform(bytes) {
      const wasResting = ticksLeft <= 0;
      ticksLeft = TICKS_AFTER_BYTES;
      if (pass(() => decoder.push(bytes)) && wasResting) schedule();
    },
    flush() {
      clearTimeout(timer);
      pass(() => decoder.end());
    },
    // The reader has cancelled, or the writer has aborted.
    cancel() {
      clearTimeout(timer);
      decoder?.close();
    },
  };
  return new TransformStream(transformer);
}
