// Fuzzes the line, event, JSON and HTTP readers under a memory cap.
// Usage: node test/fuzz/run.mjs [INPUTS_PER_READER] [SEED]
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

const HEAP_MEGABYTES = 128;
/** Buffers live outside the heap, so the whole process is held to a limit too. */
const RSS_MEGABYTES = 400;

const [runs = '300', seed = '1'] = process.argv.slice(2);
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
// Inside the package, so that the bundle finds its dependencies.
const dir = mkdtempSync(here('../../node_modules/.fuzz-'));
try {
  await build({
    input: here('targets.mjs'),
    platform: 'node',
    resolve: { alias: { 'tooldock/server': here('../../src/server/index.ts') } },
    external: (id) => !id.startsWith('.') && !isAbsolute(id) && !/^(tooldock|@oxc-project)\//.test(id),
    transform: { target: 'node20' },
    output: { dir, entryFileNames: '[name].mjs', chunkFileNames: '[name]-[hash].mjs' },
  });
  const args = [`--max-old-space-size=${HEAP_MEGABYTES}`, join(dir, 'targets.mjs'), runs, seed, `${RSS_MEGABYTES}`];
  const timeout = 50_000 + Number(runs) * 50;
  const { status, error } = spawnSync(process.execPath, args, { stdio: 'inherit', timeout, killSignal: 'SIGKILL' });
  if (error) console.error(`The run hung or could not start: ${error.message}`);
  process.exitCode = status ?? 1;
} finally {
  rmSync(dir, { recursive: true, force: true });
}
