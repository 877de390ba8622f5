// A bulk IN endpoint, through WebUSB.

import { type FtdiRequest, ftdiSetup, messageOf, type Recorder } from 'ctf-wasm/unstable';
import { isFtdi, type Pipe, releaseOf } from '../boards.js';
import type { Bridge, Uart } from '../protocol.js';
import { attempt, CUT, type Link, nameOfError } from './link.js';
import { LARGE_TRANSFERS, mostPackets, SINGLE_TRANSFERS, TransferSize } from './transfer-size.js';

/** One stall can fail every transfer that was queued. */
const MOST_FAULTS_IN_A_ROW = 3 * SINGLE_TRANSFERS;
const CONTROL_PATIENCE_MS = 1000;

export async function openUsb(
  device: USBDevice,
  { pipe, bridge }: { pipe: Pipe; bridge: Bridge },
  anyUart: Uart,
  recorder: Recorder,
): Promise<Link> {
  const uart = bridge === 'ftdi-uart' ? anyUart : undefined;
  const [prepare = [], begin, end] =
    bridge === 'bulk' ? [] : ftdiSetup(releaseOf(device), pipe.interfaceNumber, uart);
  const size = new TransferSize(pipe.packetSize, performance.now());
  let isClosed = false;

  function transfer() {
    // An FTDI chip ends each transfer soon by itself.
    const length = bridge === 'bulk' ? size.bytes : pipe.packetSize * mostPackets(pipe.packetSize);
    // Systems differ in the error that an unplugged device gives.
    return device.transferIn(pipe.input, length).catch(() => undefined);
  }

  await claim(device, pipe);
  for (const request of prepare) await ask(device, request);
  const queued: ReturnType<typeof transfer>[] = [];
  const fillQueue = () => {
    const wanted = bridge === 'bulk' ? size.queued : LARGE_TRANSFERS;
    while (!isClosed && queued.length < wanted) queued.push(transfer());
  };
  fillQueue();
  if (begin) await ask(device, begin);

  return {
    baud: uart?.baud,
    keepsMessagesApart: bridge === 'bulk',
    async *read() {
      let faults = 0;
      for (let result = await queued.shift(); result; result = await queued.shift()) {
        const { status, data } = result;
        const bytes = data
          ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
          : new Uint8Array();
        if (status === 'stall')
          await attempt(device.clearHalt('in', pipe.input), CONTROL_PATIENCE_MS);
        size.count(bytes.length, performance.now());
        fillQueue();
        yield bridge === 'bulk' ? bytes : recorder.unpack_ftdi(bytes, pipe.packetSize);
        faults = status === 'ok' ? 0 : faults + 1;
        if (faults === 1) yield CUT;
        if (faults > MOST_FAULTS_IN_A_ROW) {
          throw new Error(
            status === 'stall'
              ? 'The endpoint keeps stalling.'
              : 'The device sends larger packets than its descriptor allows.',
          );
        }
      }
    },
    async send(bytes) {
      if (pipe.output === undefined) return;
      const { status } = await device.transferOut(pipe.output, bytes);
      if (status !== 'stall') return;
      await device.clearHalt('out', pipe.output);
      await device.transferOut(pipe.output, bytes);
    },
    async close() {
      isClosed = true;
      if (end) await attempt(ask(device, end), CONTROL_PATIENCE_MS);
      await device.close();
    },
  };
}

async function claim(device: USBDevice, { interfaceNumber, setting }: Pipe): Promise<void> {
  await device.open().catch((cause) => {
    const advice =
      nameOfError(cause) === 'NotFoundError'
        ? 'Check its cable.'
        : 'On Linux it needs udev rules like those of hw-bridge/60-hw-bridge.rules, and on Windows ' +
          'the WinUSB driver. Close any other program that uses it.';
    throw new Error(`The device cannot be opened. ${advice} The browser says: ${messageOf(cause)}`);
  });
  // Setting the configuration that is already active would reset the device's endpoints.
  if (!device.configuration) {
    await device.selectConfiguration(device.configurations[0]?.configurationValue ?? 1);
  }
  await device.claimInterface(interfaceNumber).catch((cause) => {
    const advice = isFtdi(device)
      ? 'Add a UART as a serial port instead. For a FIFO, unbind ftdi_sio on Linux, or bind WinUSB on Windows.'
      : 'Close that program, or unbind the driver. hw-bridge does that by itself on Linux.';
    throw new Error(
      `A kernel driver, another program or another tab holds interface ${interfaceNumber}. ${advice} ` +
        `The browser says: ${messageOf(cause)}`,
    );
  });
  if (setting !== 0) await device.selectAlternateInterface(interfaceNumber, setting);
}

async function ask(
  device: USBDevice,
  [request, value, index, mayStall]: FtdiRequest,
): Promise<void> {
  const setup = { requestType: 'vendor', recipient: 'device', request, value, index } as const;
  const { status } = await device.controlTransferOut(setup);
  if (status !== 'ok' && !mayStall)
    throw new Error('The device refused a request. Is it an FTDI chip?');
}
