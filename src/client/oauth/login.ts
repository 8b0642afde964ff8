import { httpRequest } from '../../platform/http.js';
import { stringifyJson } from '../../platform/json.js';
import type { OAuthSettings, UrlTarget } from '../../platform/targets.js';
import { PROTOCOL_VERSION } from '../../protocol/constants.js';
import { type Challenge, POST_HEADERS } from '../../rpc/http-endpoint.js';
import { HttpRefusal } from '../../rpc/http-refusal.js';
import { readTarget } from '../http/target.js';
import { Account, type Interaction } from './account.js';

const SILENCE_LIMIT = 30_000;

/** Knocks with no token, since the refusal says where to sign in and for which scope. */
async function challengeOf(name: string, target: UrlTarget, signal: AbortSignal): Promise<Challenge | undefined> {
  const { url, headers } = readTarget(name, target);
  const method = 'server/discover';
  const knocks = [
    {
      method: 'POST',
      headers: { ...headers, ...POST_HEADERS, 'mcp-protocol-version': PROTOCOL_VERSION, 'mcp-method': method },
      body: stringifyJson({ jsonrpc: '2.0', id: 1, method }),
    },
    { method: 'GET', headers: { ...headers, accept: 'text/event-stream' } },
  ];
  for (const knock of knocks) {
    const response = await httpRequest(url, { ...knock, signal, idleTimeout: SILENCE_LIMIT });
    const status = response.statusCode ?? 0;
    response.destroy();
    if (status === 401) return { status, header: response.headers['www-authenticate'] };
    // Such an answer does not say whether there is a sign-in.
    if (status >= 500 || status === 429) throw new HttpRefusal(name, status, '', ' Try again later.');
    if (status !== 404 && status !== 405) break;
  }
  return undefined;
}

/** Signs in afresh. Returns the issuer, or nothing if the server has no sign-in. */
export async function login(
  name: string,
  target: UrlTarget,
  given: OAuthSettings,
  interaction: Required<Interaction>,
): Promise<string | undefined> {
  const challenge = await challengeOf(name, target, interaction.signal);
  return new Account(name, target).signIn(challenge, given, interaction);
}
