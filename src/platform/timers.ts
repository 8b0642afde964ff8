/** Milliseconds as `setTimeout` can take them: a longer timer would fire at once. */
export const timerDelay = (delay: number): number => Math.min(Math.max(0, delay), 2 ** 31 - 1);

/** Resolves when `work` has settled, or after `limit` milliseconds. */
export function atMost(limit: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, timerDelay(limit));
    const done = (): void => {
      clearTimeout(timer);
      resolve();
    };
    work.then(done, done);
  });
}
