import { UsageError } from '../platform/errors.js';
import type { Connection } from '../rpc/connection.js';
import { openMemory } from './memory.js';
import type { Target } from './options.js';
import type { Setup } from './setup.js';

/** Each transport gives up, and cleans up, when `setup.startSignal` aborts. */
export async function open(target: Target, setup: Setup): Promise<Connection> {
  if ('handle' in target) return openMemory(target, setup);
  if ('command' in target) return (await import('./stdio/index.js')).openStdio(target, setup);
  if ('url' in target) return (await import('./http/index.js')).openHttp(target, setup);
  throw new UsageError('connect() takes { command, args }, { url } or an McpServer.');
}
