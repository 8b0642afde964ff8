// Installs and builds whatever is missing or stale, so that a fresh clone needs no other step.
// All output goes to stderr: stdout belongs to the command that follows.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command, args, options) {
  const { status } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  if (status !== 0) process.exit(status ?? 1);
}

if (modified('node_modules/.package-lock.json') === 0) {
  run('npm', ['ci', '--include=dev', '--ignore-scripts'], { shell: process.platform === 'win32' });
}

const sources = readdirSync(join(root, 'src'), { recursive: true }).map((path) => join('src', path));
const stale = Math.max(...sources.map(modified), modified('package.json')) > modified('dist/types/index.d.ts');
if (stale || process.argv.includes('--force')) run(process.execPath, ['scripts/build.mjs', '--types']);
