// A strict authorization server, and an MCP server that takes its tokens.
import { createHash, randomUUID } from 'node:crypto';
import { mock, modern } from './mocks.js';

export const CLIENT = { clientId: 'robot', clientSecret: 'robot-secret' };

/** Refresh tokens rotate, and each works once. Tests change `metadata`, `redirect` and `beforeToken` at will. */
export async function startIssuer() {
  const codes = new Map();
  const refreshTokens = new Map();
  const issuer = {
    tokens: new Map(),
    refreshTokens,
    /** The form of each request to the token endpoint, and the query of each visit to the sign-in page. */
    grants: [],
    visits: [],
    metadata: {},
    redirect: {},
    beforeToken: undefined,
  };

  function redeem(form, { authorization }) {
    if (form.grant_type === 'client_credentials') {
      return authorization === `Basic ${btoa('robot:robot-secret')}` ? form : undefined;
    }
    const [store, key] = form.code ? [codes, form.code] : [refreshTokens, form.refresh_token];
    const grant = store.get(key);
    store.delete(key);
    const challenge = form.code && createHash('sha256').update(form.code_verifier).digest('base64url');
    const fits = grant?.client_id === form.client_id && grant.resource === form.resource;
    return fits && (!form.code || challenge === grant.code_challenge) ? grant : undefined;
  }

  const routes = {
    '/.well-known/oauth-authorization-server': (turn) =>
      turn.json({
        issuer: server.origin,
        authorization_endpoint: `${server.origin}/authorize`,
        token_endpoint: `${server.origin}/token`,
        registration_endpoint: `${server.origin}/register`,
        revocation_endpoint: `${server.origin}/revoke`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
        authorization_response_iss_parameter_supported: true,
        ...issuer.metadata,
      }),
    '/register': (turn) => turn.json({ ...turn.message, client_id: randomUUID() }, 201),
    '/authorize'(turn, query) {
      const code = randomUUID();
      issuer.visits.push(query);
      codes.set(code, query);
      const answer = Object.entries({ code, state: query.state, iss: server.origin, ...issuer.redirect });
      const location = `${query.redirect_uri}?${new URLSearchParams(answer.filter(([, value]) => value))}`;
      return turn.status(302, { location });
    },
    async '/token'(turn, form) {
      issuer.grants.push(form);
      if (await issuer.beforeToken?.(turn)) return true;
      const grant = redeem(form, turn.headers);
      if (!grant) return turn.json({ error: 'invalid_grant' }, 400);
      const tokens = { access_token: randomUUID(), token_type: 'Bearer' };
      issuer.tokens.set(tokens.access_token, grant);
      if (grant === form) return turn.json(tokens);
      const refresh_token = randomUUID();
      refreshTokens.set(refresh_token, grant);
      return turn.json({ ...tokens, refresh_token });
    },
    '/revoke': (turn, { token }) => turn.status(refreshTokens.delete(token) ? 200 : 400),
  };
  const server = await mock((turn) => {
    const [path, query] = turn.request.url.split('?');
    return routes[path]?.(turn, Object.fromEntries(new URLSearchParams(query ?? turn.body)));
  });
  return Object.assign(issuer, { origin: server.origin, seen: server.seen });
}

/** It wants the scope `read`, and `write` too for a tool of that name. */
export async function startProtected(handler = modern) {
  const guarded = { issuer: await startIssuer(), resource: undefined };
  const server = await mock((turn) => {
    const { issuer, resource = server.origin } = guarded;
    if (turn.request.url === '/metadata') return turn.json({ resource, authorization_servers: [issuer.origin] });
    const refuse = (status, details) =>
      turn.status(status, { 'www-authenticate': `Bearer resource_metadata="${server.origin}/metadata", ${details}` });
    const grant = issuer.tokens.get(turn.headers.authorization?.replace('Bearer ', ''));
    if (!grant) return refuse(401, 'scope="read"');
    const lacking = turn.message.params?.name === 'write' && !grant.scope.includes('write');
    return lacking && refuse(403, 'error="insufficient_scope", scope="write"');
  }, handler);
  return Object.assign(guarded, server);
}

/** What a user who approves does in a browser. */
export const approve = async (page) => (await fetch(page)).text();
