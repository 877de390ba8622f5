// The worker that captures. It has the link to itself, so that no work of the viewer holds that up.

import { createRecorder, fileProblem, messageOf, TraceError } from 'ctf-wasm/unstable';
import { startDecoder } from '../../decoder.js';
import { boardAt, isUsb, nameOf } from '../boards.js';
import { whileWriting } from '../locks.js';
import type { FromCapture, Settings, ToCapture } from '../protocol.js';
import { openStorage, type StoredCapture } from '../storage.js';
import { CaptureWriter } from './capture-writer.js';
import { Recording } from './recording.js';
import { openSerial } from './serial.js';
import { openUsb } from './usb.js';

let recording: Recording | undefined;

function send(message: FromCapture): void {
  postMessage(message);
}

/** As `capture-20240131-094500`, by the local clock. */
function nameAt(date: Date): string {
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  return `capture-${local.slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}`;
}

function emptyCapture(id: string, link: string, rules: string | undefined): StoredCapture {
  const now = new Date();
  const name = nameAt(now);
  const counts = { bytesPerSecond: 0, lostPackets: null, lostEvents: null, rejectedBytes: 0 };
  const state = { link, ending: null, advice: null, ...counts, runs: [{ name, files: [] }] };
  return { id, name, startedAt: now.getTime(), rules, linkErrors: 0, state };
}

async function record(id: string, settings: Settings): Promise<void> {
  const { usb, uart } = settings;
  await startDecoder();
  const recorder = await createRecorder(settings.framing, settings.metadata);
  const board = await boardAt(settings.board);
  const link = await (usb
    ? openUsb(board as USBDevice, usb, uart, recorder)
    : openSerial(board as SerialPort, uart));
  // The bar has little room beside the rate and the losses.
  const product = isUsb(board) && board.productName;
  const linkName = (product || nameOf(settings.board)) + (link.baud ? ` at ${link.baud} baud` : '');
  const writer = new CaptureWriter(
    recorder,
    emptyCapture(id, linkName, settings.rules),
    (capture) => send({ capture }),
  );
  recording = new Recording(recorder, link, writer, settings.commandsZephyr);
  await recording.run();
}

async function start(id: string, settings: Settings): Promise<void> {
  // Without storage there are no locks either, and their refusal explains nothing.
  await openStorage().catch((cause) => {
    throw new Error(
      `The browser lets this page store nothing. Allow it site data. (${messageOf(cause)})`,
    );
  });
  await whileWriting(id, () => record(id, settings));
}

function fail(cause: unknown): void {
  send({
    failed: cause instanceof TraceError ? cause.problems : [fileProblem('', messageOf(cause))],
  });
}

addEventListener('message', ({ data }: MessageEvent<ToCapture>) => {
  if ('start' in data) start(data.id, data.start).catch(fail);
  else void recording?.stop();
});
addEventListener('unhandledrejection', ({ reason }) => fail(reason));
addEventListener('error', (event) => {
  event.preventDefault();
  fail(event.error ?? event.message);
});
