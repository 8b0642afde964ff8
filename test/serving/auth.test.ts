import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, exportSPKI, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openSession, openSse, rpc, send, startWorkshop, stateless, textOf, tool, whole } from './wire.js';

const audience = 'https://mcp.example/mcp';
const keys = await generateKeyPair('ES256');
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const who = (url, token?) => whole(url, stateless('tools/call', tool('who'), token && bearer(token)));
const subjectOf = async (url, token) => JSON.parse(textOf((await who(url, token)).last)).subject;
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;
const sign = (claims, key = keys.privateKey, alg = 'ES256') =>
  new SignJWT({ sub: 'ada', aud: audience, exp: inSeconds(600), ...claims }).setProtectedHeader({ alg }).sign(key);

async function startIssuer() {
  const issuer = { url: '', down: false };
  const jwk = await exportJWK(keys.publicKey);
  const server = createServer((request, response) => {
    const pages = {
      '/.well-known/openid-configuration': { issuer: issuer.url, jwks_uri: `${issuer.url}/keys` },
      '/keys': { keys: [jwk] },
    };
    const page = issuer.down ? undefined : pages[request.url];
    response.writeHead(page ? 200 : 404).end(JSON.stringify(page));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return Object.assign(issuer, { url: `http://127.0.0.1:${server.address().port}` });
}

test('a named token gives its name, and anything else gets 401 on every endpoint', async () => {
  const { url } = await startWorkshop({ auth: { tokens: { ada: 'one', bo: { token: 'two' } } } });
  expect([await subjectOf(url, 'one'), await subjectOf(url, 'two')]).toEqual(['ada', 'bo']);
  expect(await who(url)).toMatchObject({ status: 401, headers: { 'www-authenticate': 'Bearer realm="mcp"' } });
  for (const token of ['on', 'one1', 'ONE', 'ada']) expect((await who(url, token)).status).toBe(401);
  expect((await whole(new URL('/sse', url), { method: 'GET' })).status).toBe(401);
  expect((await whole(new URL('/.well-known/oauth-protected-resource', url), { method: 'GET' })).status).toBe(404);
});

test('a JWT needs the right signature, issuer, audience, time and scopes', async () => {
  const { url: iss } = await startIssuer();
  const auth = { jwt: { issuer: iss, audience }, scopes: ['mcp'], tokens: { robot: 'fixed' } };
  const { url } = await startWorkshop({ auth });
  const good = { iss, scope: 'read mcp' };
  expect(await subjectOf(url, await sign(good))).toBe('ada');
  expect(await subjectOf(url, await sign({ iss, scp: ['mcp'] }))).toBe('ada');
  for (const token of [
    await sign(good, (await generateKeyPair('ES256')).privateKey),
    await sign(good, new Uint8Array(32), 'HS256'),
    await sign({ ...good, iss: 'https://other.example' }),
    await sign({ ...good, aud: 'https://other.example' }),
    await sign({ ...good, exp: inSeconds(-60) }),
    await sign({ ...good, exp: undefined }),
    await sign({ ...good, sub: undefined }),
    await sign({ ...good, sub: 'robot' }),
    new UnsecuredJWT({ ...good, sub: 'ada', aud: audience, exp: inSeconds(600) }).encode(),
    'no.jwt',
  ]) {
    const challenge = { 'www-authenticate': expect.stringContaining('error="invalid_token"') };
    expect(await who(url, token)).toMatchObject({ status: 401, headers: challenge });
  }
  const short = await who(url, await sign({ iss, scope: 'read' }));
  expect([short.status, short.headers['www-authenticate']]).toEqual([
    403,
    'Bearer realm="mcp", error="insufficient_scope", scope="mcp", ' +
      'resource_metadata="https://mcp.example/.well-known/oauth-protected-resource/mcp"',
  ]);
  const metadata = await whole(new URL('/.well-known/oauth-protected-resource/mcp', url), { method: 'GET' });
  expect(metadata.last).toMatchObject({ resource: audience, authorization_servers: [iss], scopes_supported: ['mcp'] });
});

test('while the issuer is down the answer is 503, not a verdict on the token', async () => {
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const issuer = Object.assign(await startIssuer(), { down: true });
  const { url } = await startWorkshop({ auth: { jwt: { issuer: issuer.url, audience } } });
  const token = await sign({ iss: issuer.url });
  expect((await who(url, token)).status).toBe(503);
  expect(logged.mock.calls.join()).toContain('jwksUrl');
  issuer.down = false;
  expect(await subjectOf(url, token)).toBe('ada');
});

test('a public key verifies tokens, but cannot be used as a shared secret', async () => {
  const [iss, key] = ['https://id.example', await exportSPKI(keys.publicKey)];
  const { url } = await startWorkshop({ auth: { jwt: { issuer: iss, audience, key } } });
  expect(await subjectOf(url, await sign({ iss }))).toBe('ada');
  expect((await who(url, await sign({ iss }, Buffer.from(key), 'HS256'))).status).toBe(401);
});

test('a custom verifier gives the identity, and a listening stream ends with its token', async () => {
  const verify = async (token) => (token === 'good' ? { subject: 'cy', scopes: [], claims: { exp: 1 } } : undefined);
  const { url } = await startWorkshop({ auth: { verify }, keepAliveInterval: 20 });
  expect(await subjectOf(url, 'good')).toBe('cy');
  expect((await who(url, 'bad')).status).toBe(401);
  const stream = await send(url, stateless('subscriptions/listen', { notifications: {} }, bearer('good')));
  expect((await stream.done).status).toBe(200);
});

test("another caller's session does not exist", async () => {
  const { url } = await startWorkshop({ auth: { tokens: { ada: 'one', bo: 'two' } } });
  const session = await openSession(url, { headers: bearer('one') });
  const headers = { ...session.headers, ...bearer('two') };
  for (const request of [{ body: rpc(1, 'ping') }, { method: 'GET' }, { method: 'DELETE' }]) {
    expect((await whole(url, { ...request, headers })).status).toBe(404);
  }
  expect(textOf((await session.ask('tools/call', tool('who'))).last)).toContain('ada');
  const sse = await openSse(url, bearer('one'));
  expect((await sse.post(rpc(1, 'ping'), url, bearer('two'))).status).toBe(404);
  expect((await sse.post(rpc(1, 'ping'))).status).toBe(202);
});

test.each([
  [{ allowedHosts: '*.example.com' }, 'allowedHosts must be an array'],
  [{ allowedOrigins: 'https://app.example' }, 'allowedOrigins must be an array'],
  [{ auth: { tokens: 'abcdef' } }, 'auth.tokens takes tokens by name'],
  [{ auth: { tokens: { ci: 't' }, scopes: 'read' } }, 'auth.scopes must be an array'],
  [{ auth: { tokens: { ci: { token: 't', scopes: 'readonly' } } } }, 'auth.tokens.ci.scopes must be an array'],
  [{ auth: { jwt: { issuer: 'me', audience, key: 'shared secret' } } }, 'Give a shared secret as bytes'],
  [{ auth: { jwt: { issuer: 'me', audience } } }, 'needs a key, or a URL'],
])('the setting %j stops the server from starting', async (options, message) => {
  await expect(startWorkshop(options)).rejects.toThrow(message);
});

test('scopes that verify gives as one string are not matched in part', async () => {
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const verify = () => ({ subject: 'ada', scopes: 'not-admin' });
  const { url } = await startWorkshop({ auth: { scopes: ['admin'], verify } });
  expect((await who(url, 'any')).status).toBe(503);
  expect(logged.mock.calls.join()).toContain('must be an array');
});
