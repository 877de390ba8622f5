// A serial port, through Web Serial.

import { messageOf } from 'ctf-wasm/unstable';
import type { Uart } from '../protocol.js';
import { CUT, type Link, nameOfError } from './link.js';

/** The browser goes on reading into it while this worker is busy. */
const BUFFER_BYTES = 4 << 20;
/** After these errors, the port has a new stream to read. */
const RECOVERABLE = ['BufferOverrunError', 'BreakError', 'FramingError', 'ParityError'];
/** The same holds for this error, but some systems repeat it for ever once a port is unplugged. */
const SYSTEM_ERROR = 'UnknownError';

export async function openSerial(port: SerialPort, { baud, hasFlowControl }: Uart): Promise<Link> {
  const flowControl = hasFlowControl ? 'hardware' : 'none';
  await port.open({ baudRate: baud, flowControl, bufferSize: BUFFER_BYTES }).catch((cause) => {
    throw new Error(
      `The port cannot be opened at ${baud} baud. Close any terminal, debugger or other tab that uses it. ` +
        `On Linux, you must be in its group, often dialout. The browser says: ${messageOf(cause)}`,
    );
  });
  // Much USB firmware is silent without DTR. Some ports have no such lines.
  await port
    .setSignals({ dataTerminalReady: true, ...(!hasFlowControl && { requestToSend: true }) })
    .catch(() => undefined);
  let writer: WritableStreamDefaultWriter<Uint8Array> | undefined;
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  let isClosed = false;

  return {
    baud,
    keepsMessagesApart: false,
    async *read() {
      let isInDoubt = false;
      while (!isClosed && port.readable) {
        reader = port.readable.getReader();
        try {
          for (let next = await reader.read(); !next.done; next = await reader.read()) {
            if (isInDoubt) yield CUT;
            isInDoubt = false;
            yield next.value;
          }
          return;
        } catch (cause) {
          reader.releaseLock();
          if (RECOVERABLE.includes(nameOfError(cause))) yield CUT;
          else if (nameOfError(cause) === SYSTEM_ERROR && !isInDoubt) isInDoubt = true;
          else return;
        }
      }
    },
    async send(bytes) {
      writer ??= port.writable?.getWriter();
      await writer?.write(bytes).catch((cause) => {
        // An error ends the stream for good, but the port may have another.
        writer?.releaseLock();
        writer = undefined;
        throw cause;
      });
    },
    async close() {
      isClosed = true;
      await Promise.allSettled([reader?.cancel(), writer?.abort()]);
      reader?.releaseLock();
      writer?.releaseLock();
      await port.close();
    },
  };
}
