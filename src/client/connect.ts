import { LocalError, UsageError } from '../platform/errors.js';
import { shownUrl } from '../platform/http.js';
import { isObject } from '../platform/json.js';
import { timerDelay } from '../platform/timers.js';
import type { Connection } from '../rpc/connection.js';
import { Client } from './client.js';
import { openMemory } from './memory.js';
import type { ConnectOptions, Target } from './options.js';
import { type Mask, maskError, maskFor, targetSecrets } from './secrets.js';
import { makeSetup, type Setup } from './setup.js';

const fileName = (path: string): string => path.replace(/^.*[\\/]/, '');

/** Leaves out arguments, which may be secrets, but for a script's name. */
function defaultName(target: Target): string {
  if ('url' in target) return URL.canParse(target.url) ? shownUrl(new URL(target.url)) : 'the server';
  if (!('command' in target)) return 'the server';
  const script = target.args?.find((argument) => /\.([cm]?[jt]s|py|jar)$/.test(argument));
  return fileName(script ?? target.command);
}

/** Each transport gives up, and cleans up, when `setup.startSignal` aborts. */
async function open(target: Target, setup: Setup): Promise<Connection> {
  if ('handle' in target) return openMemory(target, setup);
  if ('command' in target) return (await import('./stdio/index.js')).openStdio(target, setup);
  return (await import('./http/index.js')).openHttp(target, setup);
}

/** A server that refuses a key often quotes it, and errors go on to terminals, caches and models. */
function withMaskedErrors(connection: Connection, mask: Mask): Connection {
  const rethrow = (error: unknown): never => {
    throw maskError(error, mask);
  };
  return {
    server: connection.server,
    closed: connection.closed,
    request: (method, params, options) => connection.request(method, params, options).catch(rethrow),
    close: () => connection.close(),
  };
}

/** Reaches one server: a process to start, a URL, or an `McpServer` in this process. */
export async function connect(target: Target, options: ConnectOptions = {}): Promise<Client> {
  if (!isObject(target) || !['handle', 'command', 'url'].some((key) => target[key])) {
    throw new UsageError('connect() takes { command, args }, { url } or an McpServer.');
  }
  const { signal } = options;
  signal?.throwIfAborted();
  const start = new AbortController();
  const secrets = targetSecrets(target);
  const mask = maskFor(secrets);
  const setup = makeSetup(options.name ?? mask(defaultName(target)), target, options, start.signal, mask);
  const { name, limits } = setup;

  const abort = (): void => start.abort(signal?.reason);
  const timer = setTimeout(() => {
    const message = `${name} did not start in ${limits.startTimeout / 1000} s (setting: startTimeout).`;
    start.abort(new LocalError('timeout', message, { server: name }));
  }, timerDelay(limits.startTimeout));
  signal?.addEventListener('abort', abort);
  try {
    const connection = await open(target, setup);
    return new Client(secrets.length > 0 ? withMaskedErrors(connection, mask) : connection, setup);
  } catch (error) {
    throw maskError(error, mask);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}
