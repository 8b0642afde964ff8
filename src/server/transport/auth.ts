import { createHash, createPublicKey } from 'node:crypto';
import type { Identity } from '../../rpc/service.js';
import { listSetting } from './list-setting.js';
import type { AuthOptions, JwtOptions } from './options.js';

/** Why a caller is not let in. `error` is the OAuth code for the challenge. */
export interface AuthRefusal {
  status: 401 | 403 | 503;
  message: string;
  error?: 'invalid_token' | 'insufficient_scope';
}

export type AuthOutcome = Identity | AuthRefusal;
type Verifier = (token: string) => Promise<AuthOutcome>;

export const isRefusal = (outcome: AuthOutcome): outcome is AuthRefusal => !('subject' in outcome);
export const invalidToken = (message: string): AuthRefusal => ({ status: 401, error: 'invalid_token', message });

/** Tokens are looked up by digest, so the time that takes says nothing about their characters. */
const digest = (token: string): string => createHash('sha256').update(token).digest('base64');

function checkJwt({ issuer, audience, jwksUrl, key }: JwtOptions): void {
  if (!issuer || !audience?.length) throw new TypeError('auth.jwt needs both issuer and audience');
  if (key === undefined && !URL.canParse(jwksUrl ?? issuer)) {
    throw new TypeError('auth.jwt needs a key, or a URL as jwksUrl or issuer');
  }
  try {
    if (typeof key === 'string') createPublicKey(key);
  } catch (cause) {
    throw new TypeError('auth.jwt.key must be a PEM public key. Give a shared secret as bytes.', { cause });
  }
}

export class Authenticator {
  readonly options: AuthOptions;
  readonly #named = new Map<string, Identity>();
  #jwt: Promise<Verifier> | undefined;

  constructor(options: AuthOptions) {
    this.options = options;
    const required = listSetting('auth.scopes', options.scopes);
    listSetting('auth.authorizationServers', options.authorizationServers);
    if (typeof options.tokens === 'string') throw new TypeError('auth.tokens takes tokens by name: { NAME: TOKEN }');
    for (const [subject, entry] of Object.entries(options.tokens ?? {})) {
      const token = typeof entry === 'string' ? entry : entry?.token;
      if (typeof token !== 'string' || !/^[!-~]+$/.test(token)) {
        throw new TypeError(`auth.tokens.${subject} must be a token: ASCII, not empty, and without spaces`);
      }
      const twin = this.#named.get(digest(token));
      if (twin) throw new TypeError(`auth.tokens.${subject} has the same token as ${twin.subject}`);
      const scopes = (typeof entry === 'string' ? undefined : entry.scopes) ?? required;
      this.#named.set(digest(token), { subject, scopes: listSetting(`auth.tokens.${subject}.scopes`, scopes) });
    }
    if (options.jwt) checkJwt(options.jwt);
    if (this.#named.size === 0 && !options.jwt && !options.verify) {
      throw new TypeError('auth needs at least one of tokens, jwt and verify');
    }
  }

  /** Judges an `Authorization` header, at once for a fixed token. Never rejects. */
  check(authorization: string | undefined): AuthOutcome | Promise<AuthOutcome> {
    const token = /^bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (token === undefined) return { status: 401, message: 'This server needs "Authorization: Bearer TOKEN"' };
    const named = this.#named.size > 0 ? this.#named.get(digest(token)) : undefined;
    if (named) return this.#checkScopes(named);
    return this.#verify(token).then(
      (outcome) => (isRefusal(outcome) ? outcome : this.#checkScopes(outcome)),
      (error): AuthRefusal => {
        // The cause is for the operator: it may name hosts or hold secrets.
        console.error('A bearer token could not be checked:', error instanceof Error ? error.message : error);
        return { status: 503, message: 'The token could not be checked. Try again shortly.' };
      },
    );
  }

  async #verify(token: string): Promise<AuthOutcome> {
    const { jwt, verify, tokens = {} } = this.options;
    let outcome: AuthOutcome = invalidToken('The token is not valid');
    if (jwt) {
      this.#jwt ??= import('./jwt.js').then(({ jwtVerifier }) => jwtVerifier(jwt));
      outcome = await (await this.#jwt)(token);
    }
    if (verify && isRefusal(outcome)) {
      const identity = await verify(token);
      if (identity && typeof identity.subject !== 'string') throw new TypeError('auth.verify must give a subject');
      if (identity)
        outcome = {
          ...identity,
          scopes: listSetting('The scopes from auth.verify', identity.scopes),
        };
    }
    // Sessions and tasks belong to a subject, so two credentials must not share one by accident.
    if (isRefusal(outcome) || !Object.hasOwn(tokens, outcome.subject)) return outcome;
    return invalidToken("The token's subject is the name of a fixed token");
  }

  #checkScopes(identity: Identity): AuthOutcome {
    const missing = this.options.scopes?.filter((scope) => !identity.scopes.includes(scope));
    if (!missing?.length) return identity;
    return { status: 403, error: 'insufficient_scope', message: `The token lacks the scope ${missing.join(' ')}` };
  }
}
