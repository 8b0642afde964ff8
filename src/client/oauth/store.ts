// One owner-only file for each server, with an entry for each issuer that it has used.
import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { LocalError, messageOf } from '../../platform/errors.js';
import { readTextIfPresent, withFileLock, writeAtomically } from '../../platform/files.js';
import { homePath } from '../../platform/home.js';
import { parseJson, stringifyJson } from '../../platform/json.js';
import type { OAuthSettings, UrlTarget } from '../../platform/targets.js';

const FORMAT_VERSION = 1;

export interface OAuthClient {
  client_id: string;
  client_secret?: string;
  token_endpoint_auth_method?: string;
}

/** What one issuer granted for one server. */
export interface Credential {
  /** New at each sign-in, and kept when the tokens are renewed. */
  id: string;
  issuer: string;
  /** Exactly as the server advertises it. */
  resource?: string;
  /** Where the server said that its metadata is. */
  metadataUrl?: string;
  grant: NonNullable<OAuthSettings['grant']>;
  /** Left out when the config names the client, so that its secret stays where the user put it. */
  client?: OAuthClient;
  /** The user named `client` at login, so later sign-ins use it again. */
  namedClient?: boolean;
  /** What was asked for, which a request for more must repeat. */
  scope?: string;
  accessToken?: string;
  refreshToken?: string;
}

export class CredentialStore {
  readonly #path: string;

  constructor({ url, oauth }: UrlTarget) {
    const { origin, pathname, search } = new URL(url);
    const account = [origin + pathname.replace(/\/$/, '') + search, oauth ? (oauth.clientId ?? '') : ''];
    const name = createHash('sha256').update(account.join('\n')).digest('hex').slice(0, 32);
    this.#path = homePath('data', 'oauth', `${name}.json`);
  }

  /** The one in use comes first. */
  read(): Credential[] {
    const text = readTextIfPresent(this.#path);
    if (!text?.trim()) return [];
    try {
      const { version, credentials } = parseJson(text) as { version: unknown; credentials: Credential[] };
      if (version !== FORMAT_VERSION) throw new Error(`format ${version} is unknown to this version of tooldock`);
      if (!credentials.every(({ issuer }) => issuer)) throw new Error('an entry has no issuer');
      return credentials;
    } catch (cause) {
      // The parser's own message may quote a token.
      const why = cause instanceof SyntaxError ? 'it is not JSON' : messageOf(cause);
      const message = `Could not read the sign-in in ${this.#path}: ${why}. Delete it and sign in again.`;
      throw new LocalError('unauthorized', message);
    }
  }

  /** Runs `work` while no other process changes this server's credentials. */
  locked<T>(work: () => Promise<T>): Promise<T> {
    return withFileLock(this.#path, work);
  }

  /** Makes this the credential in use. Call it inside `locked`. */
  async save(credential: Credential): Promise<void> {
    const credentials = [credential, ...this.read().filter(({ issuer }) => issuer !== credential.issuer)];
    await writeAtomically(this.#path, stringifyJson({ version: FORMAT_VERSION, credentials }, 2));
  }

  /** Returns what was stored. */
  remove(): Promise<Credential[]> {
    return this.locked(async () => {
      const credentials = this.read();
      rmSync(this.#path, { force: true });
      return credentials;
    });
  }
}
