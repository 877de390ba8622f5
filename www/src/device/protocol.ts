// The messages between the page and the worker that captures.

import type { Problem } from 'ctf-wasm';
import type { BoardAddress, Pipe } from './boards.js';
import type { StoredCapture } from './storage.js';

export const CAPTURE_WORKER = 'capture';

export interface Uart {
  readonly baud: number;
  readonly hasFlowControl: boolean;
}

/** The chip between USB and the target. */
export type Bridge = 'bulk' | 'ftdi-uart' | 'ftdi-fifo';

export interface Settings {
  readonly board: BoardAddress;
  /** Absent for a serial port. */
  readonly usb: { readonly pipe: Pipe; readonly bridge: Bridge } | undefined;
  readonly uart: Uart;
  readonly framing: string;
  readonly commandsZephyr: boolean;
  readonly metadata: File | undefined;
  readonly rules: string | undefined;
}

export type ToCapture = { readonly start: Settings; readonly id: string } | { readonly stop: true };

export type FromCapture =
  | { readonly failed: readonly Problem[] }
  /** All the bytes that its state tells of are in storage. */
  | { readonly capture: StoredCapture };
