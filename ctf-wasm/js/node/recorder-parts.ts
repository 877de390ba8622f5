// Following a flight recorder in Node, by the rules of `fs/parts.rs` in ctf-open.

import { type FileHandle, open, readFile } from 'node:fs/promises';
import type { SourceFile } from '../files/files.js';
import { BRIDGE_FOLDER, groupBy, isCaptureFile } from '../files/names.js';
import { readFully } from './descriptors.js';

/** So many of the oldest parts are kept open, so that they can be read after they are deleted. */
const HELD_PARTS = 48;
const PART = /^((.*\/)?stream_\d+(?:_\d+)*)\.(\d{6,})$/;

/** Where a part is once it has been joined: after the first `head` bytes, those at `offset`. */
interface Joined {
  readonly head: number;
  readonly offset: number;
  readonly length: number;
}

const wholeOf = (path: string) => PART.exec(path)?.[1];
const numberOf = (path: string) => Number(PART.exec(path)?.[3]);
const homeOf = (path: string) => path.slice(0, path.lastIndexOf('/') + 1);
/** Whether it has the seams of a part, or its packets that were set aside. */
const isOfPart = (path: string) => isCaptureFile({ path }) && /\d$/.test(path);
const isGone = (cause: unknown) => (cause as NodeJS.ErrnoException).code === 'ENOENT';

export class RecorderParts {
  readonly #held = new Map<string, FileHandle>();
  /** The paths that the streams which have shown parts will have. */
  readonly #wholes = new Set<string>();

  /** The same files, with parts that can be read until the next call, also once they are joined. */
  async keep(listed: readonly SourceFile[]): Promise<SourceFile[]> {
    const parts = listed.filter(({ path }) => wholeOf(path));
    for (const { path } of parts) this.#wholes.add(wholeOf(path) ?? '');
    const sizes = await this.#hold(listed.filter(({ path }) => wholeOf(path) || isOfPart(path)));
    // The plans are read after the listing, so they show any join that happened while it was made.
    const plans = await Promise.all([...groupBy(this.#wholes, homeOf).keys()].map(joinPlan));
    const planned = plans
      .flatMap((plan) => [...plan])
      .filter(([path]) => this.#wholes.has(wholeOf(path) ?? ''));
    const joined = new Set(planned.map(([path]) => wholeOf(path)));
    for (const path of sizes.keys()) if (joined.has(wholeOf(path))) sizes.delete(path);
    for (const [path, { head, length }] of planned) sizes.set(path, head + length);
    const file = ([path, size]: [string, number]): SourceFile => ({
      path,
      size,
      read: (offset, length) => this.#read(path, offset, new Uint8Array(length)),
    });
    const others = listed.filter(
      ({ path }) => !wholeOf(path) && !isOfPart(path) && !joined.has(path),
    );
    return [...others, ...[...sizes].map(file)];
  }

  async close(): Promise<void> {
    await this.#hold([]);
  }

  /** Returns the sizes of those that are still there. */
  async #hold(files: readonly SourceFile[]): Promise<Map<string, number>> {
    const sizes = new Map(files.map(({ path, size }) => [path, size]));
    const parts = [...sizes.keys()].filter(wholeOf).sort((a, b) => numberOf(a) - numberOf(b));
    const kept = [...[...sizes.keys()].filter(isOfPart), ...parts.slice(0, HELD_PARTS)];
    for (const [path, file] of this.#held) {
      if (!kept.includes(path) && this.#held.delete(path)) await file.close().catch(() => {});
    }
    // From the newest, so that those which are deleted meanwhile leave no hole.
    for (const path of kept.reverse().filter((it) => !this.#held.has(it))) {
      await open(path).then(
        (file) => this.#held.set(path, file),
        (cause) => isGone(cause) && sizes.delete(path),
      );
    }
    return sizes;
  }

  async #read(path: string, offset: number, room: Uint8Array): Promise<Uint8Array> {
    const held = this.#held.get(path);
    if (held) return readFully(held, offset, room);
    try {
      return await readAt(path, offset, room);
    } catch (cause) {
      const joined = (await joinPlan(homeOf(path))).get(path);
      if (!joined) throw cause;
      const [whole, inHead] = [wholeOf(path) ?? '', Math.max(0, joined.head - offset)];
      const head = await readAt(whole, offset, room.subarray(0, inHead));
      const start = joined.offset + Math.max(0, offset - joined.head);
      const rest = await readAt(whole, start, room.subarray(inHead));
      return room.subarray(0, head.length + rest.length);
    }
  }
}

/** By the paths of the parts. `home` is empty, or ends in a slash. */
async function joinPlan(home: string): Promise<Map<string, Joined>> {
  const text = await readFile(`${home}${BRIDGE_FOLDER}/parts.tsv`, 'utf8').catch(() => '');
  const rows = [...text.matchAll(/^([^\t\n]+)\t(\d+)\t(\d+)\t(\d+)$/gm)];
  return new Map(
    rows.map(([, name, head, offset, length]) => [
      home + name,
      { head: Number(head), offset: Number(offset), length: Number(length) },
    ]),
  );
}

async function readAt(path: string, offset: number, room: Uint8Array): Promise<Uint8Array> {
  const file = await open(path);
  return readFully(file, offset, room).finally(() => file.close());
}
