import type { TraceEvent } from './api.js';
import type { DeviceDecoder, DeviceStream } from './device-types.js';

const TICK_MS = 100;
/** After the last bytes, one tick notes them and the next the silence. Then the timer can rest. */
const TICKS_AFTER_BYTES = 2;

export function deviceStream(open: () => Promise<DeviceDecoder>): DeviceStream {
  let decoder: DeviceDecoder;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let ticksLeft = 0;

  function pass(
    controller: TransformStreamDefaultController<TraceEvent>,
    decode: () => TraceEvent[],
  ): void {
    try {
      for (const event of decode()) controller.enqueue(event);
      if (ticksLeft > 0) timer ??= setTimeout(tick, TICK_MS, controller);
    } catch (cause) {
      // Enqueuing also throws once the reader has cancelled.
      clearTimeout(timer);
      decoder.close();
      controller.error(cause);
    }
  }

  function tick(controller: TransformStreamDefaultController<TraceEvent>): void {
    timer = undefined;
    ticksLeft--;
    pass(controller, () => decoder.tick());
  }

  const transformer: Transformer<ArrayBuffer | ArrayBufferView, TraceEvent> & { cancel(): void } = {
    async start() {
      decoder = await open();
    },
    transform(bytes, controller) {
      ticksLeft = TICKS_AFTER_BYTES;
      pass(controller, () => decoder.push(bytes));
    },
    flush(controller) {
      clearTimeout(timer);
      ticksLeft = 0;
      pass(controller, () => decoder.end());
    },
    // The reader has cancelled, or the writer has aborted.
    cancel() {
      clearTimeout(timer);
      decoder?.close();
    },
  };
  return new TransformStream(transformer);
}
