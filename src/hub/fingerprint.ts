// What makes a server the same server as last time.
import { createHash, randomUUID } from 'node:crypto';
import { type Stats, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { credentialId } from '../client/oauth/index.js';
import type { ProcessTarget } from '../platform/targets.js';
import type { ServerSource } from './types.js';

export interface Fingerprint {
  /** Covers the config and the credential. */
  id: string;
  /** Changes when a local server's script does. Absent if its lists cannot be cached. */
  revision?: string;
}

/** Data files among the arguments change all the time, and say nothing about the tools. */
const PROGRAM = /\.([cm]?[jt]sx?|py|jar|rb|sh|php|go|exe|dll|ps1|bat|cmd)$|[\\/][^.\\/]+$/i;

const hash = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);
const sorted = (record: object = {}): unknown[] => Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));

function statIfPossible(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Relative paths count by what they point to, so that `node server.js` in another folder is another server. */
function processFingerprint({ command, args = [], env, cwd, inheritEnv }: ProcessTarget): Fingerprint {
  const revisions: unknown[] = [];
  const locate = (word: string): string => {
    if (word === '' || word.startsWith('-')) return word;
    const path = resolve(cwd ?? '', word);
    const stats = statIfPossible(path);
    if (stats?.isFile() && PROGRAM.test(path)) revisions.push(stats.mtimeMs, stats.size);
    if (stats) return path;
    // The script may be inside a shell's command line.
    return /\s/.test(word) ? word.replace(/[^\s'";&]+/g, locate) : word;
  };
  const words = [/[\\/]/.test(command) ? locate(command) : command, ...args.map(locate)];
  return { id: hash([words, sorted(env), cwd && resolve(cwd), inheritEnv]), revision: revisions.join() };
}

export function fingerprintOf(name: string, source: ServerSource): Fingerprint {
  if ('command' in source) return processFingerprint(source);
  if ('url' in source) {
    return { id: hash([source.url, sorted(source.headers), source.oauth, credentialId(source)]), revision: '' };
  }
  if ('load' in source && source.cacheKey !== undefined) return { id: hash([name]), revision: source.cacheKey };
  // Nothing tells one object in this process from the next run's.
  return { id: randomUUID() };
}
