// Reads and checks the variables that models are set up with.
import { UsageError } from '../platform/errors.js';
import type { Provider } from './providers.js';
import type { Endpoint } from './wire.js';

export type Environment = Record<string, string | undefined>;

export interface Setting {
  name: string;
  value: string;
}

/** The first of these variables that is not blank. */
export function firstSet(env: Environment, names: readonly string[]): Setting | undefined {
  return names.map((name) => ({ name, value: env[name]?.trim() ?? '' })).find(({ value }) => value);
}

export function readKey(env: Environment, names: readonly string[]): Setting | undefined {
  const key = firstSet(env, names);
  if (key && /[^\x21-\x7e]/.test(key.value)) {
    throw new UsageError(`${key.name} holds a space or a character that no key has. Paste the key again.`);
  }
  return key;
}

export function parseBaseUrl({ name, value }: Setting): URL {
  const url = /^https?:\/\//i.test(value) && URL.canParse(value) ? new URL(value) : undefined;
  // The value is not shown, since it may be a key in the wrong variable.
  if (!url) throw new UsageError(`${name} must be a URL that starts with http:// or https://.`);
  url.pathname = url.pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|messages)$/, '');
  return url;
}

/** Ollama's own rules: the scheme and the port may be left out, and the address may be the one it listens on. */
function ollamaUrl({ name, value }: Setting): URL {
  const bare = !value.includes('://');
  const url = parseBaseUrl({ name, value: bare ? `http://${value.replace(/^:/, '127.0.0.1:')}` : value });
  if (bare && !/:\d+(\/|$)/.test(value)) url.port = '11434';
  if (url.hostname === '0.0.0.0' || url.hostname === '[::]') url.hostname = '127.0.0.1';
  url.pathname = url.pathname.replace(/\/(v1|api)$/, '');
  return url;
}

export function providerUrl(provider: Provider, env: Environment): URL {
  const setting = firstSet(env, provider.baseUrlVariables);
  const usual = new URL(provider.defaultBaseUrl);
  if (!setting) return usual;
  if (provider.name === 'ollama') return ollamaUrl(setting);
  const url = parseBaseUrl(setting);
  // Anthropic's own SDK takes a base URL without the version, and people give other providers' bare hosts.
  if (provider.name === 'anthropic' && !url.pathname.endsWith('/v1'))
    url.pathname = `${url.pathname}/v1`.replace('//', '/');
  else if (url.pathname === '/') url.pathname = usual.pathname;
  return url;
}

function wholeNumber(env: Environment, name: string, usual: number, least: number, most: number): number {
  const value = Number(firstSet(env, [name])?.value ?? usual);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new UsageError(`${name} must be a whole number from ${least} to ${most}.`);
}

export function readLimits(env: Environment): Pick<Endpoint, 'retries' | 'idleTimeout' | 'maxResponseBytes'> {
  return {
    retries: wholeNumber(env, 'TOOLDOCK_MODEL_RETRIES', 3, 0, 100),
    idleTimeout: wholeNumber(env, 'TOOLDOCK_MODEL_TIMEOUT', 600, 1, 86_400) * 1000,
    maxResponseBytes: wholeNumber(env, 'TOOLDOCK_MODEL_MAX_BYTES', 256 * 1024 ** 2, 1, 500 * 1024 ** 2),
  };
}
