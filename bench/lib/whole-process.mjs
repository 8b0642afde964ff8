import { benchPath, runNode } from './processes.mjs';
import { median } from './report.mjs';

const REPEATS = 3;

/** A contender that times a whole command, from start to exit, and checks what it prints. */
export const wholeProcess = (args, expected) => async () => {
  const runs = [];
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const { stdout, stderr, time } = await runNode(['--require', benchPath('lib/preload.cjs'), ...args]);
    const right = typeof expected === 'string' ? stdout === expected : expected.test(stdout);
    if (!right) throw new Error(`${args.join(' ')} printed ${stdout.slice(0, 500)} instead of ${expected}`);
    runs.push({ time, memory: Number(/peak memory: (\S+)/.exec(stderr)[1]) });
  }
  return { value: median(runs.map(({ time }) => time)), memory: median(runs.map(({ memory }) => memory)) };
};
