// How to run a server that is given as a file.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, extname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ProcessTarget } from '../platform/targets.js';

const node = (path: string): ProcessTarget => ({ command: process.execPath, args: [path] });

function typeScript(path: string): ProcessTarget {
  try {
    const loader = pathToFileURL(createRequire(path).resolve('tsx')).href;
    return { command: process.execPath, args: ['--import', loader, path] };
  } catch {
    return (process.features as { typescript?: unknown }).typescript
      ? node(path)
      : { command: 'npx', args: ['--yes', 'tsx@4', path] };
  }
}

function pythonProject(folder: string): string | undefined {
  if (['pyproject.toml', 'requirements.txt'].some((name) => existsSync(join(folder, name)))) return folder;
  return dirname(folder) === folder ? undefined : pythonProject(dirname(folder));
}

function python(path: string): ProcessTarget {
  const windows = process.platform === 'win32';
  const own = [dirname(path), pythonProject(dirname(path))]
    .flatMap((folder) => (folder ? join(folder, '.venv', windows ? 'Scripts/python.exe' : 'bin/python') : []))
    .find(existsSync);
  return { command: own ?? (windows ? 'python' : 'python3'), args: [path] };
}

const RUNNERS: Record<string, (path: string) => ProcessTarget> = {
  '.js': node,
  '.mjs': node,
  '.cjs': node,
  '.ts': typeScript,
  '.mts': typeScript,
  '.py': python,
  '.jar': (path) => ({ command: 'java', args: ['-jar', path] }),
};

export const SCRIPT_EXTENSIONS: string[] = Object.keys(RUNNERS);

/** `path` is absolute, so that it cannot be taken for an option. */
export function scriptTarget(path: string): ProcessTarget | undefined {
  return RUNNERS[extname(path).toLowerCase()]?.(path);
}
