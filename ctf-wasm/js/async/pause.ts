interface Scheduler {
  postTask(task: () => void): Promise<void>;
}

/** Lets timers and messages in. Browsers hold a nested timer back for 4 ms. */
export function pause(): Promise<void> {
  const { scheduler } = globalThis as { scheduler?: Scheduler };
  return scheduler?.postTask(() => {}) ?? new Promise((resolve) => setTimeout(resolve));
}
