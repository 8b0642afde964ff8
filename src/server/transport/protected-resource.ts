// How a client without a token learns where to get one (RFC 9728).
import { BusyError } from '../../rpc/busy.js';
import type { AuthRefusal } from './auth.js';
import type { IncomingCall } from './incoming-call.js';
import type { AuthOptions } from './options.js';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

function signInServers({ authorizationServers, jwt }: AuthOptions): string[] | undefined {
  return authorizationServers ?? (jwt && [jwt.issuer]);
}

/** The Host header has passed the guard by now. */
function resourceOf(call: IncomingCall, { resource, jwt }: AuthOptions, path: string): string {
  const secure = call.secure || call.header('x-forwarded-proto') === 'https';
  const asked = `${secure ? 'https' : 'http'}://${call.header('host')}${path}`;
  const audiences = [jwt?.audience ?? []].flat().filter((audience) => /^https?:/.test(audience));
  return resource ?? (audiences.includes(asked) ? asked : audiences[0]) ?? asked;
}

export function sendMetadata(call: IncomingCall, auth: AuthOptions | undefined, path: string): void {
  const servers = auth && signInServers(auth);
  if (!servers) {
    call.refuse(404, 'This server has no OAuth sign-in');
    return;
  }
  const metadata = {
    resource: resourceOf(call, auth, path.slice(METADATA_PATH.length)),
    authorization_servers: servers,
    scopes_supported: auth.scopes,
    bearer_methods_supported: ['header'],
  };
  call.respond(200, JSON.stringify(metadata));
}

export function sendChallenge(call: IncomingCall, auth: AuthOptions, path: string, refusal: AuthRefusal): void {
  if (refusal.status === 503) {
    call.refuse(503, new BusyError(503, refusal.message));
    return;
  }
  const resource = signInServers(auth) && URL.parse(resourceOf(call, auth, path));
  const fields = {
    realm: 'mcp',
    error: refusal.error,
    scope: auth.scopes?.join(' '),
    resource_metadata: resource && resource.origin + METADATA_PATH + resource.pathname.replace(/\/$/, ''),
  };
  const given = Object.entries(fields).filter(([, value]) => value);
  call.setHeader('www-authenticate', `Bearer ${given.map(([name, value]) => `${name}="${value}"`).join(', ')}`);
  call.refuse(refusal.status, refusal.message);
}
