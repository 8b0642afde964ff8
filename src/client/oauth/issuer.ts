// Talks to a server's authorization server, through the official library.
import {
  type AddClientAuthentication,
  type AuthorizationServerMetadata,
  auth,
  createPrivateKeyJwtAuth,
  discoverOAuthServerInfo,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthServerInfo,
  type OAuthTokens,
  refreshAuthorization,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
import { unlessAborted } from '../../platform/abort.js';
import { messageOf } from '../../platform/errors.js';
import { httpFetch, isLoopback, shownUrl } from '../../platform/http.js';
import type { OAuthSettings } from '../../platform/targets.js';
import { Callback } from './callback.js';
import type { Credential, OAuthClient } from './store.js';

/** Shorter than the wait for the store's lock, which is held during a refresh. */
const SILENCE_LIMIT = 30_000;
const MAX_RESPONSE_BYTES = 1 << 20;

/** Shows the sign-in page. `offer` takes a redirect URL that reached the user rather than our listener. */
export type ShowSignIn = (url: URL, offer: (redirect: string) => boolean) => unknown;

/** A credential's part that comes from the issuer. */
export type Granted = Pick<Credential, 'accessToken' | 'refreshToken' | 'resource' | 'client'>;

/** The server chooses these URLs, so it must not steer us to plain HTTP or, from afar, at this machine. */
function guardedFetch(server: URL, signal?: AbortSignal): FetchLike {
  return async (input, init) => {
    const url = new URL(input);
    const allowed = isLoopback(url.hostname) ? isLoopback(server.hostname) : url.protocol === 'https:';
    try {
      if (!allowed && url.origin !== server.origin) throw new Error(`${shownUrl(url)} is not a remote https URL`);
      return await httpFetch(url, { ...init, signal }, { idleTimeout: SILENCE_LIMIT, maxBytes: MAX_RESPONSE_BYTES });
    } catch (error) {
      // The library takes any other error to mean "no such document", and would go on with guessed endpoints.
      throw new TypeError(messageOf(error), { cause: error });
    }
  };
}

const tokensOf = (tokens: OAuthTokens): Granted => ({
  accessToken: tokens.access_token,
  refreshToken: tokens.refresh_token,
});

export class Issuer {
  /** The issuer's identifier. */
  readonly id: string;
  /** Whether the server publishes any OAuth metadata. */
  readonly advertised: boolean;
  readonly metadataUrl: string | undefined;
  readonly #server: URL;
  readonly #settings: OAuthSettings;
  readonly #info: OAuthServerInfo;
  readonly #metadata: AuthorizationServerMetadata | undefined;
  /** Never aborted: a token that the issuer has rotated must reach the store. */
  readonly #fetchFn: FetchLike;

  static async discover(
    server: URL,
    settings: OAuthSettings,
    metadataUrl?: URL,
    signal?: AbortSignal,
  ): Promise<Issuer> {
    const options = { resourceMetadataUrl: metadataUrl, fetchFn: guardedFetch(server, signal) };
    // The query may hold a key, and is no part of the resource's name.
    const bare = new URL(shownUrl(server));
    return new Issuer(bare, settings, await discoverOAuthServerInfo(bare, options), metadataUrl);
  }

  private constructor(server: URL, settings: OAuthSettings, info: OAuthServerInfo, metadataUrl?: URL) {
    this.metadataUrl = metadataUrl?.href;
    this.#server = server;
    this.#settings = settings;
    this.#info = info;
    this.#metadata = info.authorizationServerMetadata;
    this.#fetchFn = guardedFetch(server);
    this.id = this.#metadata?.issuer ?? info.authorizationServerUrl;
    this.advertised = Boolean(info.resourceMetadata ?? this.#metadata);
  }

  /** The scope to ask for when the server's refusal names none. */
  get defaultScope(): string | undefined {
    return this.#info.resourceMetadata?.scopes_supported?.join(' ') || undefined;
  }

  async refresh(client: OAuthClient, refreshToken: string, resource: string | undefined): Promise<Granted> {
    const tokens = await refreshAuthorization(this.#info.authorizationServerUrl, {
      metadata: this.#metadata,
      clientInformation: client,
      addClientAuthentication: this.#signedAssertion(client),
      fetchFn: this.#fetchFn,
      refreshToken,
      resource,
    });
    return tokensOf(tokens);
  }

  async grantToClient(client: OAuthClient, scope: string | undefined): Promise<Granted> {
    const granted: Granted = { client };
    const provider = this.#provider(granted, undefined);
    provider.prepareTokenRequest = (scope) =>
      new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) });
    await auth(provider, { serverUrl: this.#server, scope, fetchFn: this.#fetchFn });
    return granted;
  }

  /** Sends the user through the sign-in page. With no `client`, registers one for this attempt's redirect URL. */
  async grantByUser(
    client: OAuthClient | undefined,
    scope: string | undefined,
    show: ShowSignIn,
    signal: AbortSignal,
  ): Promise<Granted> {
    this.#checkCanSignIn(client);
    const callback = new Callback();
    await callback.listen(this.#settings.callbackPort);
    try {
      const granted: Granted = { client };
      const provider = this.#provider(granted, callback);
      const options = { serverUrl: this.#server, scope, fetchFn: guardedFetch(this.#server, signal) };
      const page = await new Promise<URL>((resolve, reject) => {
        provider.redirectToAuthorization = resolve;
        auth(provider, options).catch(reject);
      }).catch((cause: unknown) => {
        if (this.advertised) throw cause;
        const advice = 'If it takes an API key, put that in the "headers" of its config';
        throw new Error(`it publishes no OAuth metadata. ${advice}. (${messageOf(cause).replace(/:\s*$/, '')})`, {
          cause,
        });
      });
      if (page.protocol !== 'https:' && !(page.protocol === 'http:' && isLoopback(page.hostname))) {
        throw new Error(
          `its sign-in page is at ${page.href.split('?')[0]}, and only https or loopback pages are opened`,
        );
      }
      const answered = new Promise<URLSearchParams>((resolve, reject) => {
        signal.throwIfAborted();
        callback.answer.then(resolve);
        Promise.resolve(show(page, (redirect) => callback.offer(redirect))).catch(reject);
      });
      const answer = await unlessAborted(answered, signal);
      const iss = answer.get('iss') ?? undefined;
      await auth(provider, { ...options, iss, authorizationCode: this.#codeIn(answer, iss) });
      return granted;
    } finally {
      callback.close();
    }
  }

  /** Returns whether the issuer confirmed that the tokens are void. */
  async revoke(client: OAuthClient, { refreshToken, accessToken }: Granted): Promise<boolean> {
    const endpoint = this.#metadata && 'revocation_endpoint' in this.#metadata && this.#metadata.revocation_endpoint;
    const token = refreshToken ?? accessToken;
    if (typeof endpoint !== 'string' || !token) return false;
    const body = new URLSearchParams({ token, client_id: client.client_id });
    const headers = new Headers();
    const { client_id: id, client_secret: secret, token_endpoint_auth_method: method } = client;
    if (secret && method === 'client_secret_post') body.set('client_secret', secret);
    else if (secret) headers.set('authorization', `Basic ${Buffer.from(`${id}:${secret}`).toString('base64')}`);
    await this.#signedAssertion(client)?.(headers, body, endpoint, this.#metadata);
    const response = await this.#fetchFn(endpoint, { method: 'POST', headers, body });
    await response.body?.cancel();
    return response.ok;
  }

  #checkCanSignIn(client: OAuthClient | undefined): void {
    const metadata = this.#metadata;
    // Only a 2025-03-26 server may lack metadata, and that revision demands PKCE of all.
    if (metadata ? !metadata.code_challenge_methods_supported?.includes('S256') : this.#info.resourceMetadata) {
      throw new Error(`${this.id} does not advertise PKCE with S256, without which a sign-in can be stolen`);
    }
    const byDocument = this.#settings.clientMetadataUrl && metadata?.client_id_metadata_document_supported;
    if (metadata && !client && !byDocument && !metadata.registration_endpoint) {
      throw new Error(`${this.id} does not register clients by itself. Register one there, and set oauth.clientId`);
    }
  }

  #codeIn(answer: URLSearchParams, iss: string | undefined): string {
    // Before anything else is read, since even an error may come from an impostor.
    validateAuthorizationResponseIssuer({
      iss,
      expectedIssuer: this.#metadata?.issuer,
      issParameterSupported: this.#metadata?.authorization_response_iss_parameter_supported === true,
    });
    const code = answer.get('code');
    if (code) return code;
    const cause = [answer.get('error') ?? 'no code', answer.get('error_description')].filter(Boolean);
    throw new Error(`${this.id} answered ${cause.join(': ')}`);
  }

  #signedAssertion({ client_id: id }: OAuthClient): AddClientAuthentication | undefined {
    const { privateKey, signingAlgorithm: alg = 'RS256' } = this.#settings;
    return privateKey ? createPrivateKeyJwtAuth({ issuer: id, subject: id, privateKey, alg }) : undefined;
  }

  /** One attempt's memory. It fills in `granted`, so that nothing is stored unless the attempt succeeds. */
  #provider(granted: Granted, callback: Callback | undefined): OAuthClientProvider {
    let verifier = '';
    return {
      redirectUrl: callback?.url,
      clientMetadataUrl: this.#settings.clientMetadataUrl,
      clientMetadata: {
        client_name: 'tooldock',
        application_type: 'native',
        redirect_uris: callback ? [callback.url] : [],
        grant_types: callback ? ['authorization_code', 'refresh_token'] : ['client_credentials'],
        response_types: ['code'],
        ...(this.#metadata?.token_endpoint_auth_methods_supported?.includes('none') && {
          token_endpoint_auth_method: 'none',
        }),
      },
      addClientAuthentication: granted.client && this.#signedAssertion(granted.client),
      state: () => callback?.state ?? '',
      discoveryState: () => this.#info,
      clientInformation: () => granted.client && { ...granted.client, issuer: this.id },
      saveClientInformation: (client) => {
        const { client_id, client_secret, token_endpoint_auth_method } = client as OAuthClient;
        granted.client = { client_id, client_secret, token_endpoint_auth_method };
      },
      saveResourceUrl: (resource) => {
        granted.resource = resource;
      },
      tokens: () => undefined,
      saveTokens: (tokens) => {
        Object.assign(granted, tokensOf(tokens));
      },
      codeVerifier: () => verifier,
      saveCodeVerifier: (value) => {
        verifier = value;
      },
      redirectToAuthorization: () => {},
    };
  }
}
