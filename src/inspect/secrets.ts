// Keeps known secrets out of whatever shows or stores traffic, also where a server echoes them.
import { CredentialStore } from '../client/oauth/store.js';
import type { ServerSource } from '../hub/types.js';
import { isObject } from '../platform/json.js';
import { MASK, maskSecrets, secretValues } from '../platform/secrets.js';
import type { UrlTarget } from '../platform/targets.js';

/** Under a name that suggests no secret, a value like `json` or `8080` is a setting. Masking it would garble the rest. */
const SETTING = /^([a-z]{0,12}|.{0,5})$/is;

/** `--token=x` and `--token x`, by name. */
function flagValues(args: string[] = []): Record<string, string> {
  const flags = args.flatMap((word, index) => {
    const [, name, value = args[index + 1]] = /^--([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    return name && value && !/ur[il]$/i.test(name) ? [[name, value]] : [];
  });
  return Object.fromEntries(flags);
}

function urlSecrets(text: string): string[] {
  if (!URL.canParse(text)) return [];
  const { password, searchParams } = new URL(text);
  return [password, ...secretValues(Object.fromEntries(searchParams))];
}

function declaredSecrets(source: ServerSource): string[] {
  if ('command' in source) {
    const values = [...(source.args ?? []), ...Object.values(source.env ?? {})];
    return [...secretValues(source.env), ...secretValues(flagValues(source.args)), ...values.flatMap(urlSecrets)];
  }
  if (!('url' in source)) return [];
  const headers = secretValues(source.headers).flatMap((value) => [value, value.replace(/^\w+ /, '')]);
  return [...headers, ...urlSecrets(source.url)];
}

/** As it is, inside JSON text, in a URL and in base64. */
function spellings(secret: string): string[] {
  if (SETTING.test(secret)) return [secret];
  const encoded = Buffer.from(secret);
  return [
    secret,
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(encoded.toString()),
    encoded.toString('base64'),
  ];
}

export class Secrets {
  readonly #known = new Set<string>();
  readonly #remote = new Map<string, UrlTarget>();
  #spellings: string[] = [];

  /** Starts with the keys and tokens in this process's environment. */
  constructor() {
    const keys = Object.entries(process.env).filter(([name]) => /(KEY|TOKEN|SECRET|PASSWORD)$/i.test(name));
    this.add(keys.flatMap(([, value = '']) => (SETTING.test(value) ? [] : [value])));
  }

  add(secrets: string[]): void {
    const before = this.#known.size;
    for (const secret of secrets) this.#known.add(secret);
    if (this.#known.size === before) return;
    // Longest first, so that a secret inside another leaves no remainder.
    this.#spellings = [...new Set([...this.#known].flatMap(spellings))].sort((a, b) => b.length - a.length);
  }

  /** `configured` is what the config put into each server, as `loadConfig` gives it. */
  learn(servers: Record<string, ServerSource>, configured: Record<string, string[]> = {}): void {
    for (const [name, source] of Object.entries(servers)) {
      this.add([...declaredSecrets(source), ...(configured[name] ?? []).filter((value) => !SETTING.test(value))]);
      if ('url' in source && URL.canParse(source.url)) this.#remote.set(name, source);
    }
  }

  /** A masked copy of any JSON value. With `server`, its OAuth tokens count too, however recently renewed. */
  mask<T>(value: T, server?: string): T {
    const target = server === undefined ? undefined : this.#remote.get(server);
    for (const { accessToken, refreshToken, client } of target ? new CredentialStore(target).read() : []) {
      this.add([accessToken, refreshToken, client?.client_secret].filter((secret) => secret !== undefined));
    }
    return this.#masked(value) as T;
  }

  #masked(value: unknown): unknown {
    if (typeof value === 'string') return maskSecrets(value, this.#spellings);
    if (Array.isArray(value)) return value.map((item) => this.#masked(item));
    if (isObject(value)) {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.#masked(key), this.#masked(item)]));
    }
    const digits = typeof value === 'number' || typeof value === 'bigint' ? String(value) : '';
    return !SETTING.test(digits) && this.#known.has(digits) ? MASK : value;
  }
}
