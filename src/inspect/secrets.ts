// Keeps known secrets out of whatever shows or stores traffic, also where a server echoes them.
import { CredentialStore } from '../client/oauth/store.js';
import { environmentSecrets, type Mask, maskFor, SETTING, targetSecrets } from '../client/secrets.js';
import type { ServerSource } from '../hub/types.js';
import type { UrlTarget } from '../platform/targets.js';

export class Secrets {
  readonly #known = new Set<string>();
  readonly #remote = new Map<string, UrlTarget>();
  #mask: Mask = maskFor([]);

  /** Starts with the keys and tokens in this process's environment. */
  constructor() {
    this.add(environmentSecrets());
  }

  add(secrets: string[]): void {
    const before = this.#known.size;
    for (const secret of secrets) this.#known.add(secret);
    if (this.#known.size > before) this.#mask = maskFor([...this.#known]);
  }

  /** `configured` is what the config put into each server, as `loadConfig` gives it. */
  learn(servers: Record<string, ServerSource>, configured: Record<string, string[]> = {}): void {
    for (const [name, source] of Object.entries(servers)) {
      this.add([...targetSecrets(source), ...(configured[name] ?? []).filter((value) => !SETTING.test(value))]);
      if ('url' in source && URL.canParse(source.url)) this.#remote.set(name, source);
    }
  }

  /** A masked copy of any JSON value. With `server`, its OAuth tokens count too, however recently renewed. */
  mask<T>(value: T, server?: string): T {
    const target = server === undefined ? undefined : this.#remote.get(server);
    for (const { accessToken, refreshToken, client } of target ? new CredentialStore(target).read() : []) {
      this.add([accessToken, refreshToken, client?.client_secret].filter((secret) => secret !== undefined));
    }
    return this.#mask(value);
  }
}
