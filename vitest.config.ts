import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

/** Suites that need more than Node 20. Each lives in `test/NAME` and runs with `--mode NAME`. */
const separateSuites = ['browser', 'languages', 'model', 'package', 'replicas', 'terminal'];
const source = (path: string): string => fileURLToPath(new URL(`src/${path}`, import.meta.url));

export default defineConfig(({ mode }) => {
  const separate = separateSuites.includes(mode);
  return {
    resolve: {
      alias: [
        { find: /^tooldock$/, replacement: source('index.ts') },
        { find: /^tooldock\/server$/, replacement: source('server/index.ts') },
      ],
    },
    // Node 20 cannot parse `await using`.
    oxc: { target: 'node20' },
    test: {
      include: [separate ? `test/${mode}/**/*.test.ts` : 'test/**/*.test.ts'],
      exclude: ['**/node_modules/**', ...(separate ? [] : separateSuites.map((suite) => `test/${suite}/**`))],
      setupFiles: ['test/support/isolate.ts'],
      maxWorkers: '100%',
      testTimeout: separate ? 600_000 : 60_000,
      hookTimeout: separate ? 900_000 : 60_000,
      expect: { poll: { timeout: 30_000, interval: 20 } },
    },
  };
});
