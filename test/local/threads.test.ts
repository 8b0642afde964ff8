import { expect, onTestFinished, test, vi } from 'vitest';
import { ThreadPacer } from '../../src/models/local/threads.js';

test('threads follow the cores that are free', () => {
  const pool = { maxThreads: 4 };
  let [now, freeCores] = [0, 4];
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  vi.spyOn(process, 'cpuUsage').mockImplementation(() => ({
    user: Math.min(freeCores, pool.maxThreads) * 1e6,
    system: 0,
  }));
  onTestFinished(() => vi.restoreAllMocks());
  const pacer = new ThreadPacer(pool);
  const work = (seconds, cores) => {
    freeCores = cores;
    pacer.start();
    for (let second = 0; second < seconds; second++) {
      now += 1000;
      pacer.adjust();
    }
    return pool.maxThreads;
  };
  expect([work(9, 8), work(1, 2.2), work(1, 0.4), work(9, 8)]).toEqual([4, 2, 1, 4]);
});
