// Decides how to get a token for one server, and keeps the store in step.
import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  isStrictScopeSuperset,
  OAuthError,
} from '@modelcontextprotocol/client';
import { LocalError, messageOf } from '../../platform/errors.js';
import { shownUrl } from '../../platform/http.js';
import type { OAuthSettings, UrlTarget } from '../../platform/targets.js';
import type { Challenge } from '../../rpc/http-endpoint.js';
import { type Granted, Issuer, type ShowSignIn } from './issuer.js';
import { type Credential, CredentialStore, type OAuthClient } from './store.js';

/** Errors by which an issuer says that a refresh token will never work again. */
const DEAD_GRANT = /^(invalid_(grant|client|request|scope|target|token)|unauthorized_client|unsupported_grant_type)$/;

export interface Interaction {
  /** Without it, a sign-in that needs the user fails with the command to run. */
  show?: ShowSignIn;
  signal: AbortSignal;
}

const shellWord = (text: string): string => (/^[\w:./@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function clientIn({ clientId, clientSecret }: OAuthSettings): OAuthClient | undefined {
  return clientId ? { client_id: clientId, client_secret: clientSecret } : undefined;
}

function parseChallenge(challenge = ''): ReturnType<typeof extractWWWAuthenticateParams> {
  // The library reads only a header that starts with its scheme, and a server may offer others first.
  const bearer = challenge.slice(Math.max(0, challenge.search(/\bBearer /i)));
  return extractWWWAuthenticateParams(new Response(null, { headers: { 'www-authenticate': bearer } }));
}

export class Account {
  readonly #name: string;
  readonly #url: URL;
  readonly #settings: OAuthSettings;
  readonly #store: CredentialStore;

  constructor(name: string, target: UrlTarget) {
    this.#name = name;
    this.#url = new URL(target.url);
    this.#settings = target.oauth || {};
    this.#store = new CredentialStore(target);
  }

  /**
   * Gets a token in place of a refused one, and troubles the user only if nothing else works.
   * Gives nothing if the server shows no sign of OAuth.
   */
  recover(refusal: Challenge, { show, signal }: Interaction): Promise<string | undefined> {
    return this.#explained(signal, async () => {
      const challenge = parseChallenge(refusal.header);
      const issuer = await Issuer.discover(this.#url, this.#settings, challenge.resourceMetadataUrl, signal);
      // Without metadata it may want an API key. `tooldock login` still tries the fixed paths of 2025-03-26.
      if (!issuer.advertised && !this.#settings.clientId && this.#store.read().length === 0) return undefined;
      const earlier = this.#earlier(issuer);
      const scope = this.#scope(issuer, earlier, challenge.scope);
      const wantsMore = refusal.status === 403;
      if (wantsMore && earlier?.accessToken === refusal.token && !isStrictScopeSuperset(scope, earlier?.scope)) {
        throw new Error(`this account is not granted the scope that the request needs (${challenge.scope ?? scope})`);
      }
      const renewed = await this.#store.locked(() => this.#renew(issuer, refusal, scope));
      if (renewed) return renewed;
      if (show) {
        const granted = await issuer.grantByUser(this.#namedClient(earlier), scope, show, signal);
        return this.#store.locked(() => this.#begin(issuer, granted, scope, earlier?.namedClient));
      }
      const more = wantsMore && challenge.scope ? ` --scope ${shellWord(challenge.scope)}` : '';
      const need = `${this.#name} needs you to ${wantsMore ? 'grant more access' : 'sign in'}`;
      const message = `${need}. Run: tooldock login ${this.#commandWord()}${more}`;
      throw new LocalError('unauthorized', message, { server: this.#name });
    });
  }

  /**
   * Signs in afresh, with `given` over the config's settings. What is stored stays until that succeeds.
   * Returns the issuer, or nothing if the server neither refuses strangers nor mentions OAuth.
   */
  signIn(
    refusal: Challenge | undefined,
    given: OAuthSettings,
    { show, signal }: Required<Interaction>,
  ): Promise<string | undefined> {
    return this.#explained(signal, async () => {
      const settings = { ...this.#settings, ...given };
      const challenge = parseChallenge(refusal?.header);
      const issuer = await Issuer.discover(this.#url, settings, challenge.resourceMetadataUrl, signal);
      if (!issuer.advertised && !refusal) return undefined;
      const earlier = this.#earlier(issuer);
      const scope = computeScopeUnion(this.#scope(issuer, earlier, challenge.scope), given.scopes?.join(' '));
      const client = clientIn(given) ?? this.#namedClient(earlier);
      const grant = settings.grant ?? (given.clientId ? undefined : earlier?.grant);
      const granted = await (grant === 'client_credentials'
        ? issuer.grantToClient(requireClient(client), scope)
        : issuer.grantByUser(client, scope, show, signal));
      const namedClient = Boolean(given.clientId) || earlier?.namedClient;
      await this.#store.locked(() => this.#begin(issuer, granted, scope, namedClient, grant));
      return issuer.id;
    });
  }

  /** Forgets the tokens, and asks the issuer to void them too. */
  async signOut(): Promise<'none' | 'forgotten' | 'revoked'> {
    const [credential] = await this.#store.remove();
    if (!credential) return 'none';
    try {
      const metadataUrl = credential.metadataUrl ? new URL(credential.metadataUrl) : undefined;
      const issuer = await Issuer.discover(this.#url, this.#settings, metadataUrl);
      const client = credential.client ?? clientIn(this.#settings);
      if (client && issuer.id === credential.issuer && (await issuer.revoke(client, credential))) return 'revoked';
    } catch {
      // Signing out works offline; the outcome tells the user that the issuer was not reached.
    }
    return 'forgotten';
  }

  /** What this issuer granted before. A configured client belongs to the issuer that it was first used with. */
  #earlier(issuer: Issuer): Credential | undefined {
    const stored = this.#store.read();
    const [current] = stored;
    if (this.#settings.clientId && current && current.issuer !== issuer.id) {
      const move = `it now uses ${issuer.id}, but oauth.clientId belongs to ${current.issuer}`;
      throw new Error(`${move}. If you expected that, run: tooldock logout ${this.#commandWord()}`);
    }
    return stored.find((credential) => credential.issuer === issuer.id);
  }

  /** A server that was given by its URL is named after its host, and a command would not know that name. */
  #commandWord(): string {
    const letters = (text: string): string => text.replace(/^https?:|\W/g, '');
    if (!letters(this.#name).startsWith(letters(this.#url.host))) return shellWord(this.#name);
    return shellWord(shownUrl(this.#url) + (this.#url.search && '?...'));
  }

  /** The client that the user named, in the config or at an earlier login. */
  #namedClient(earlier: Credential | undefined): OAuthClient | undefined {
    return earlier?.namedClient ? earlier.client : clientIn(this.#settings);
  }

  #scope(issuer: Issuer, earlier: Credential | undefined, challenged: string | undefined): string | undefined {
    return computeScopeUnion(earlier?.scope, this.#settings.scopes?.join(' '), challenged) ?? issuer.defaultScope;
  }

  /** Every way to a token that needs no person. Runs under the lock, so a rotating refresh token is spent once. */
  async #renew(issuer: Issuer, refusal: Challenge, scope: string | undefined): Promise<string | undefined> {
    const stored = this.#earlier(issuer);
    if (stored?.accessToken && stored.accessToken !== refusal.token) return this.#keep(stored);
    const client = stored?.client ?? clientIn(this.#settings);
    const grant = this.#settings.grant ?? stored?.grant;
    if (grant === 'client_credentials') {
      const { accessToken } = await issuer.grantToClient(requireClient(client), scope);
      if (stored?.grant === grant) return this.#keep({ ...stored, accessToken, scope });
      return this.#begin(issuer, { accessToken, client }, scope, false, grant);
    }
    // A refresh cannot widen the scope.
    if (!stored?.refreshToken || !client || refusal.status === 403) return undefined;
    try {
      return await this.#keep({ ...stored, ...(await issuer.refresh(client, stored.refreshToken, stored.resource)) });
    } catch (error) {
      if (!(error instanceof OAuthError && DEAD_GRANT.test(error.code))) throw error;
      await this.#store.save({ ...stored, accessToken: undefined, refreshToken: undefined });
      return undefined;
    }
  }

  #begin(
    issuer: Issuer,
    granted: Granted,
    scope: string | undefined,
    namedClient: boolean | undefined,
    grant: Credential['grant'] = 'authorization_code',
  ): Promise<string> {
    const client = namedClient || !this.#settings.clientId ? granted.client : undefined;
    const origin = { id: crypto.randomUUID(), issuer: issuer.id, metadataUrl: issuer.metadataUrl };
    return this.#keep({ ...origin, ...granted, grant, client, namedClient, scope });
  }

  async #keep(credential: Credential): Promise<string> {
    const token = credential.accessToken ?? '';
    if (!/^[!-~]+$/.test(token)) throw new Error(`${credential.issuer} gave a token that no header can hold`);
    await this.#store.save(credential);
    return token;
  }

  async #explained<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof LocalError) throw error;
      const offline = error instanceof TypeError && error.cause instanceof LocalError;
      const cause = error instanceof OAuthError && error.message !== error.code ? ` (${error.code})` : '';
      const message = `Could not sign in to ${this.#name}: ${messageOf(error).slice(0, 500)}${cause}`;
      throw new LocalError(offline ? 'network' : 'unauthorized', message, { server: this.#name, cause: error });
    }
  }
}

function requireClient(client: OAuthClient | undefined): OAuthClient {
  if (client) return client;
  throw new Error('client credentials need oauth.clientId, with oauth.clientSecret or oauth.privateKey');
}
