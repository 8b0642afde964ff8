import { createPublicKey } from 'node:crypto';
import { createRemoteJWKSet, customFetch, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from 'jose';
import { httpFetch } from '../../platform/http.js';
import { type AuthOutcome, invalidToken } from './auth.js';
import type { JwtOptions } from './options.js';

const FETCH_TIMEOUT = 5000;
const CLOCK_TOLERANCE_SECONDS = 5;

async function discoverKeysUrl(issuer: string): Promise<string> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  for (const url of new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ])) {
    const response = await httpFetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT) });
    const metadata = (await response.json().catch(() => undefined)) as Record<string, unknown> | undefined;
    if (metadata?.issuer === issuer && typeof metadata.jwks_uri === 'string') return metadata.jwks_uri;
  }
  throw new Error(`${issuer} publishes no metadata that names its keys (setting: auth.jwt.jwksUrl)`);
}

/** A failure to get the keys is a plain `Error`, so that it is not taken for a bad token. */
function keySource({ issuer, jwksUrl, key }: JwtOptions): JWTVerifyGetKey {
  if (key instanceof Uint8Array) return () => key;
  if (key !== undefined) {
    const publicKey = createPublicKey(key);
    return () => publicKey;
  }
  let keys: Promise<JWTVerifyGetKey> | undefined;
  const load = async (): Promise<JWTVerifyGetKey> =>
    createRemoteJWKSet(new URL(jwksUrl ?? (await discoverKeysUrl(issuer))), { [customFetch]: httpFetch });
  return async (header, token) => {
    keys ??= load().catch((error) => {
      keys = undefined;
      throw error;
    });
    try {
      return await (await keys)(header, token);
    } catch (error) {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JOSENotSupported) throw error;
      if (error instanceof errors.JWKSMultipleMatchingKeys) throw error;
      throw new Error(`The keys of ${issuer} could not be read: ${(error as Error).message}`);
    }
  };
}

function scopesOf({ scope, scp }: JWTPayload): string[] {
  return [scope ?? scp].flat().flatMap((entry) => (typeof entry === 'string' ? (entry.match(/\S+/g) ?? []) : []));
}

export function jwtVerifier(options: JwtOptions): (token: string) => Promise<AuthOutcome> {
  const { issuer, audience } = options;
  const getKey = keySource(options);
  const rules = { issuer, audience, requiredClaims: ['exp'], clockTolerance: CLOCK_TOLERANCE_SECONDS };
  return async (token) => {
    try {
      const { payload } = await jwtVerify(token, getKey, rules);
      const subject = payload.sub ?? payload.client_id;
      if (typeof subject !== 'string' || subject === '') return invalidToken('The token names no subject');
      return { subject, scopes: scopesOf(payload), claims: payload };
    } catch (error) {
      // A TypeError says that the token's algorithm does not fit the key.
      if (!(error instanceof errors.JOSEError || error instanceof TypeError)) throw error;
      return invalidToken(`The token is not valid: ${error.message}`);
    }
  };
}
