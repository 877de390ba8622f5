// Output in Node's file system, which takes its name only once it is whole.

import { lstat, mkdir, mkdtemp, open, readdir, realpath, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { messageOf } from '../api/problem.js';
import type { Staging, StagingPlan } from '../files/host.js';
import { checkReplacing } from './replaceable.js';

/** Until it is finished, it is in a hidden folder beside `path`. */
export async function stage(path: string, plan: StagingPlan): Promise<Staging> {
  const parent = dirname(path);
  const checkAll = () => Promise.all(plan.names.map((name) => check(join(parent, name), plan)));
  await checkAll();
  await checkOutside(path, plan);
  await mkdir(parent, { recursive: true });
  const hidden = await mkdtemp(join(parent, '.ctf-convert-'));
  const [fresh, old] = [join(hidden, 'new'), join(hidden, 'old')];
  return {
    async write(name, offset, bytes) {
      await mkdir(dirname(join(fresh, name)), { recursive: true });
      const file = await open(join(fresh, name), 'r+').catch(() => open(join(fresh, name), 'wx'));
      try {
        for (let done = 0; done < bytes.length; ) {
          done += (await file.write(bytes, done, bytes.length - done, offset + done)).bytesWritten;
        }
      } finally {
        await file.close();
      }
    },
    clear: () => rm(fresh, { recursive: true, force: true }),
    async finish() {
      await syncTree(fresh);
      await checkAll();
      // The first name comes last, so that what it refers to is there.
      for (const name of plan.names.toReversed()) {
        const target = join(parent, name);
        // Only a file replaces a file in one step.
        const isMoved = plan.isFolder && (await statusOf(target)) !== undefined;
        if (isMoved) await rename(target, old);
        await rename(join(fresh, name), target).catch(async (cause) => {
          if (isMoved) await rename(old, target);
          throw cause;
        });
      }
      await syncFolder(parent);
    },
    close: () => rm(hidden, { recursive: true, force: true }),
  };
}

/** Without this, a power cut could leave empty files in place of the old output. */
async function syncTree(folder: string): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    await (entry.isDirectory() ? syncTree(path) : sync(path, 'r+'));
  }
  await syncFolder(folder);
}

/** Windows and some file systems cannot do this. */
function syncFolder(path: string): Promise<void> {
  return sync(path, 'r').catch(() => {});
}

async function sync(path: string, flags: string): Promise<void> {
  const file = await open(path, flags);
  await file.sync().finally(() => file.close());
}

/** Output inside an input's folder would be read as part of that input from then on. */
async function checkOutside(path: string, { sources, folders }: StagingPlan): Promise<void> {
  const place = await futurePlace(resolve(path));
  const read = await Promise.all(sources.map(realFile));
  for (const folder of folders) {
    const real = await realFile(folder || '.');
    // Files that were handed over have paths too, which need not be those of any on disk.
    const isRead = real && read.some((file) => file && isWithin(real, file));
    if (isRead && isWithin(real, place))
      throw new Error(`${path}: it is inside ${folder}, which is being read; write somewhere else`);
  }
}

function isWithin(folder: string, path: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

function realFile(path: string): Promise<string | undefined> {
  return realpath(path).catch(() => undefined);
}

/** The real path, with links resolved, of a file whose last folders may not exist yet. */
async function futurePlace(path: string): Promise<string> {
  const parent = dirname(path);
  if (parent === path) return path;
  return join((await realFile(parent)) ?? (await futurePlace(parent)), basename(path));
}

function statusOf(path: string) {
  return lstat(path).catch(() => undefined);
}

async function check(path: string, plan: StagingPlan): Promise<void> {
  const status = await statusOf(path);
  if (!status) return;
  const refuse = (cause: unknown) => Promise.reject(new Error(`${path}: ${messageOf(cause)}`));
  await checkReplacing(path, status, plan).catch(refuse);
  const real = await realpath(path);
  for (const source of plan.sources) {
    if ((await realPlace(source)).startsWith(real + sep))
      return refuse('it holds what is being read');
  }
}

/** With a separator at its end. A member of an archive is listed under the archive's path. */
function realPlace(path: string): Promise<string> {
  return realpath(path).then(
    (real) => real + sep,
    () => (dirname(path) === path ? '' : realPlace(dirname(path))),
  );
}
