// What `hw-bridge` shows of a capture to those who follow it, in Node.

import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { BRIDGE_FOLDER } from '../files/names.js';

/** After a kill, the bridge's guard process has this long to undo a write that was cut short. */
const MENDING_MS = 300;
/** The bridge renews its report each second. Where its process cannot be seen, only that shows it alive. */
const UNRENEWED_MS = 3000;
/** A longer pause between polls counts as this long, since the bridge may have been suspended too. */
const LONGEST_STEP_MS = 100;

/** `replacing` is an earlier capture that a new one is about to replace. Any other folder is `running`. */
export type CaptureState = 'replacing' | 'running' | 'ended' | 'dead';

export interface RunFolder {
  readonly path: string;
  /** The number at the end of its folder's name, or else 1. */
  readonly number: number;
}

/** The keys of `report.json` and `run.json` that matter here. */
interface BridgeReport {
  readonly ending?: string | null;
  readonly trigger?: unknown;
  readonly traces?: readonly { readonly directory: string }[];
  readonly capture?: string;
  readonly run?: number;
}

export class BridgeCapture {
  #lifeless = 0;
  #looked = performance.now();
  #reported: number | undefined;

  /** `first` is the folder that has the report. */
  private constructor(readonly first: string) {}

  /** The capture that the folder is a run of, and the number of that run. */
  static async of(path: string): Promise<[BridgeCapture, number]> {
    const [, name, number] = /^(.*)-(\d+)$/.exec(basename(path)) ?? [];
    const first = join(dirname(path), name ?? '');
    const [own, its] = await Promise.all([read(path, 'run.json'), read(first, 'run.json')]);
    const isLater = name && (own.run ?? 1) > 1 && its.run === 1 && own.capture === its.capture;
    return isLater ? [new BridgeCapture(first), Number(number)] : [new BridgeCapture(path), 1];
  }

  async state(): Promise<CaptureState> {
    const inside = (name: string) => join(this.first, BRIDGE_FOLDER, name);
    // Asked first, since a bridge that ends writes its report before it goes.
    const isAlive = await isBridge(Number(await readFile(inside('pid'), 'utf8').catch(() => 0)));
    const reported = (await stat(inside('report.json')).catch(() => undefined))?.mtimeMs;
    const hasBegun = reported !== undefined || existsSync(inside('run.json'));
    const step = Math.min(performance.now() - this.#looked, LONGEST_STEP_MS);
    const isLifeless = hasBegun && !isAlive && reported === this.#reported;
    this.#lifeless = isLifeless ? this.#lifeless + step : 0;
    [this.#looked, this.#reported] = [performance.now(), reported];
    if (isAlive && existsSync(inside('next'))) return 'replacing';
    if (typeof (await read(this.first, 'report.json')).ending === 'string') return 'ended';
    return this.#lifeless >= UNRENEWED_MS + MENDING_MS ? 'dead' : 'running';
  }

  /** The first run that is there after the one with this number. */
  async runAfter(last: number): Promise<RunFolder | undefined> {
    const named = /(^|[\\/])\.\.?[\\/]?$/.test(this.first) ? resolve(this.first) : this.first;
    const beside = (name: string) => join(dirname(named), name);
    const { traces = [], trigger, ending } = await read(this.first, 'report.json');
    for (const { directory } of trigger ? [] : traces.slice(1)) {
      const name = directory.split(/[\\/]/).findLast(Boolean) ?? '';
      const run = { path: beside(name), number: Number(/-(\d+)$/.exec(name)?.[1]) };
      if (run.number > last && existsSync(run.path)) return run;
    }
    // The report is up to a second behind, and stays so after a kill.
    const { capture } = await read(this.first, 'run.json');
    for (let number = last + 1; capture && !ending; number++) {
      const path = beside(`${basename(named)}-${number}`);
      if (!existsSync(path)) break;
      const its = await read(path, 'run.json');
      if (its.capture === capture && its.run !== 1) return { path, number };
    }
    return undefined;
  }
}

/** The place of a run among those of its capture, if its folder says. */
export async function placeOfRun(folder: string): Promise<number | undefined> {
  return (await read(folder, 'run.json')).run;
}

async function read(folder: string, name: string): Promise<BridgeReport> {
  try {
    return JSON.parse(await readFile(join(folder, BRIDGE_FOLDER, name), 'utf8')) ?? {};
  } catch {
    return {};
  }
}

/** Node cannot ask about a lock, so it looks for the process that took it. */
async function isBridge(pid: number): Promise<boolean> {
  if (!(pid > 0)) return false;
  try {
    process.kill(pid, 0);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'EPERM') return false;
  }
  // Linux shows whether that is only a zombie, or another program with the same id.
  const words = await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => undefined);
  return words?.split('\0').includes('capture') ?? true;
}
