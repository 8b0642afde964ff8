import { LocalError, UsageError } from '../platform/errors.js';
import { shownUrl } from '../platform/http.js';
import { isObject } from '../platform/json.js';
import { Client } from './client.js';
import { open } from './open.js';
import type { ConnectOptions, Target } from './options.js';
import { makeSetup } from './setup.js';

const fileName = (path: string): string => path.replace(/^.*[\\/]/, '');

/** Leaves out arguments, which may be secrets, but for a script's name. */
function defaultName(target: Target): string {
  if ('url' in target) return URL.canParse(target.url) ? shownUrl(new URL(target.url)) : 'the server';
  if (!('command' in target)) return 'the server';
  const script = target.args?.find((argument) => /\.([cm]?[jt]s|py|jar)$/.test(argument));
  return fileName(script ?? target.command);
}

/** Reaches one server: a process to start, a URL, or an `McpServer` in this process. */
export async function connect(target: Target, options: ConnectOptions = {}): Promise<Client> {
  if (!isObject(target)) throw new UsageError('connect() takes { command, args }, { url } or an McpServer.');
  const { signal } = options;
  signal?.throwIfAborted();
  const start = new AbortController();
  const setup = makeSetup(options.name ?? defaultName(target), options, start.signal);
  const { name, limits } = setup;

  const abort = (): void => start.abort(signal?.reason);
  const timer = setTimeout(
    () => {
      const message = `${name} did not start in ${limits.startTimeout / 1000} s (setting: startTimeout).`;
      start.abort(new LocalError('timeout', message, { server: name }));
    },
    Math.min(limits.startTimeout, 2 ** 31 - 1),
  );
  signal?.addEventListener('abort', abort);
  try {
    return new Client(await open(target, setup), setup);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}
