import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

/** `config` is what the user edits, `data` what must not be lost, `cache` what can be made again. */
export function homePath(kind: 'config' | 'data' | 'cache', ...parts: string[]): string {
  const home = process.env.TOOLDOCK_HOME;
  if (!home) return join(envPaths('tooldock', { suffix: '' })[kind], ...parts);
  return resolve(home, kind === 'config' ? '' : kind, ...parts);
}
