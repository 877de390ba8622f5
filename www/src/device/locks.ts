// Keeping one tab from deleting what another uses. The browser lets go of a closed tab's locks.

import { removeCapture } from './storage.js';

const writing = (id: string) => `ctf-viewer writes ${id}`;
const reading = (id: string) => `ctf-viewer reads ${id}`;

export function whileWriting<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
  return navigator.locks.request(writing(id), work);
}

export function whileReading<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
  return navigator.locks.request(reading(id), { mode: 'shared' }, work);
}

/** Gives a test for whether a capture is under way. */
export async function underWay(): Promise<(id: string) => boolean> {
  const { held = [] } = await navigator.locks.query();
  return (id) => held.some(({ name }) => name === writing(id));
}

export function removeUnused(id: string): Promise<void> {
  const alone = (name: string, work: () => Promise<void>) =>
    navigator.locks.request(name, { ifAvailable: true }, (lock) => {
      if (!lock) throw new Error('It is in use, here or in another tab.');
      return work();
    });
  return alone(writing(id), () => alone(reading(id), () => removeCapture(id)));
}
