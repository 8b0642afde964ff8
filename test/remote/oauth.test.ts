import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'tooldock';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { credentialId } from '../../src/client/oauth/index.js';
import { fixture, runNode, scratch } from '../support/command.js';
import { approve, CLIENT, startIssuer, startProtected } from './issuer.js';
import { echo, failure, mock, open, transports } from './mocks.js';

beforeEach(() => void vi.stubEnv('TOOLDOCK_HOME', scratch()));

const signIn = (server, options = {}) => open(server.url, { onSignIn: approve, ...options });
const grantTypes = ({ issuer }) => issuer.grants.map((form) => form.grant_type);
function storedFile() {
  const folder = join(process.env.TOOLDOCK_HOME, 'data/oauth');
  return join(folder, readdirSync(folder)[0]);
}

test.each(Object.keys(transports))('on the %s transport, one sign-in lasts past its token', async (name) => {
  const server = await startProtected(transports[name]());
  await signIn(server);
  const asked = server.issuer.seen.length;
  const client = await open(server.url);
  expect(server.issuer.seen).toHaveLength(asked);

  const id = credentialId({ url: server.url });
  server.issuer.tokens.clear();
  expect(await Promise.all(['a', 'b', 'c'].map((text) => echo(client, text)))).toEqual(['a', 'b', 'c']);
  expect(grantTypes(server)).toEqual(['authorization_code', 'refresh_token']);
  expect(server.issuer.visits).toMatchObject([{ scope: 'read', resource: server.origin }]);
  expect([typeof id, credentialId({ url: server.url })]).toEqual(['string', id]);
});

test('with nobody to ask, the error gives the command', async () => {
  const { url } = await startProtected();
  await expect(connect({ url })).rejects.toThrow(`tooldock login ${url}`);
  await expect(connect({ url }, { name: 'crm' })).rejects.toThrow('tooldock login crm');
  await expect(connect({ url, oauth: false }, { onSignIn: approve })).rejects.toThrow(/HTTP 401/);
});

test('a 401 with no sign of OAuth is reported as it is', async () => {
  const server = await mock((turn) => turn.response.writeHead(401).end('API key missing'));
  await expect(signIn(server)).rejects.toThrow(/HTTP 401 \(API key missing\)/);
});

test('a server that refuses a fresh token does not open page after page', async () => {
  const server = await startProtected((turn) =>
    turn.status(401, { 'www-authenticate': `Bearer resource_metadata="${server.origin}/metadata"` }),
  );
  await expect(signIn(server)).rejects.toMatchObject({ code: 'unauthorized' });
  expect(server.issuer.visits).toHaveLength(1);
});

describe('the store', () => {
  test.skipIf(process.platform === 'win32')('is for its owner alone', async () => {
    await signIn(await startProtected());
    expect([storedFile(), join(storedFile(), '..')].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
  });

  test('keeps servers apart', async () => {
    const server = await startProtected();
    await signIn(server);
    await expect(connect({ url: `${server.url}/other` })).rejects.toThrow(/tooldock login/);
  });

  test('is read after an editor saved it, and named if it is damaged or newer', async () => {
    const server = await startProtected();
    await signIn(server);
    writeFileSync(storedFile(), `\uFEFF${readFileSync(storedFile(), 'utf8').replaceAll('\n', '\r\n')}`);
    await open(server.url);
    writeFileSync(storedFile(), '{"version":');
    await expect(signIn(server)).rejects.toThrow(`${storedFile()}: it is not JSON`);
    writeFileSync(storedFile(), '{"version":2}');
    await expect(signIn(server)).rejects.toThrow(/format 2 is unknown/);
    expect(credentialId({ url: server.url })).toBeUndefined();
  });
});

describe('a refresh', () => {
  test('happens once across processes', async () => {
    const server = await startProtected();
    await signIn(server);
    server.issuer.tokens.clear();
    const discoveries = () => server.seen.filter(({ request }) => request.url === '/metadata').length;
    server.issuer.beforeToken = () => vi.waitUntil(() => discoveries() >= 4, 25_000).then(() => false);
    const runs = await Promise.all([1, 2, 3].map(() => runNode([fixture('remote-call.mjs'), server.url])));
    expect(runs.map(({ stdout, stderr }) => stdout + stderr)).toEqual(['hello\n', 'hello\n', 'hello\n']);
    expect(grantTypes(server)).toEqual(['authorization_code', 'refresh_token']);
  });

  test.each([
    ['a 503', (turn) => turn.status(503)],
    ['a dropped socket', (turn) => turn.response.destroy()],
  ])('that meets %s loses nothing', async (_, fault) => {
    const server = await startProtected();
    const client = await signIn(server);
    server.issuer.tokens.clear();
    server.issuer.beforeToken = fault;
    await expect(echo(client)).rejects.toMatchObject({ outcomeUnknown: false });
    server.issuer.beforeToken = undefined;
    expect(await echo(client)).toBe('hello');
    expect(server.issuer.visits).toHaveLength(1);
  });

  test('that is refused leads to a new sign-in', async () => {
    const server = await startProtected();
    const client = await signIn(server);
    const id = credentialId({ url: server.url });
    server.issuer.tokens.clear();
    server.issuer.refreshTokens.clear();
    expect(await echo(client)).toBe('hello');
    expect(credentialId({ url: server.url })).not.toBe(id);
  });

  test('is never offered to a new issuer, nor is a configured secret', async () => {
    const server = await startProtected();
    const person = await signIn(server);
    const robot = await open({ url: server.url, oauth: { ...CLIENT, grant: 'client_credentials' } });
    server.issuer = await startIssuer();
    expect(await echo(person)).toBe('hello');
    await expect(echo(robot)).rejects.toThrow(/oauth.clientId belongs to/);
    expect(grantTypes(server)).toEqual(['authorization_code']);
  });
});

test('a call that needs more scope asks for the old and the new', async () => {
  const server = await startProtected();
  const client = await signIn(server);
  const unattended = await open(server.url, { name: 'crm' });
  await expect(unattended.callTool({ name: 'write' })).rejects.toThrow('tooldock login crm --scope write');
  await client.callTool({ name: 'write' });
  await unattended.callTool({ name: 'write' });
  expect(server.issuer.visits.map(({ scope }) => scope)).toEqual(['read', 'read write']);
});

test('client credentials need no person, are renewed, and the secret is not copied', async () => {
  const server = await startProtected();
  const client = await open({ url: server.url, oauth: { ...CLIENT, grant: 'client_credentials' } });
  server.issuer.tokens.clear();
  await client.callTool({ name: 'write' });
  expect(server.issuer.grants.map(({ scope }) => scope)).toEqual(['read', 'read', 'read write']);
  expect(readFileSync(storedFile(), 'utf8')).not.toContain(CLIENT.clientSecret);
});

describe('a sign-in', () => {
  test.each([
    ['no PKCE', { code_challenge_methods_supported: undefined }, /PKCE/],
    ['a page that is a file', { authorization_endpoint: 'file:///tmp/page' }, /only https or loopback/],
    ['a page without TLS', { authorization_endpoint: 'http://issuer.invalid/' }, /only https or loopback/],
    ['no way to register', { registration_endpoint: undefined }, /oauth.clientId/],
    ['metadata of another issuer', { issuer: 'https://issuer.invalid' }, /issuer/i],
  ])('shows no page for %s', async (_, metadata, message) => {
    const server = await startProtected();
    const onSignIn = vi.fn();
    server.issuer.metadata = metadata;
    await expect(signIn(server, { onSignIn })).rejects.toThrow(message);
    expect(onSignIn).not.toHaveBeenCalled();
  });

  test('is not for a resource that the server is not', async () => {
    const server = await startProtected();
    server.resource = 'https://resource.invalid/mcp';
    await expect(signIn(server)).rejects.toThrow(/does not match/);
  });

  test.each([
    ['another issuer', { iss: 'https://issuer.invalid', error: 'forged' }, /issuer/i],
    ['no issuer', { iss: undefined }, /issuer/i],
    ['a denial', { code: undefined, error: 'access_denied' }, /access_denied/],
  ])('stops at an answer with %s', async (_, redirect, message) => {
    const server = await startProtected();
    server.issuer.redirect = redirect;
    const error = await failure(signIn(server));
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain('forged');
    expect(server.issuer.grants).toEqual([]);
  });

  test('ignores an answer with the wrong state, so two at once do not cross', async () => {
    const server = await startProtected();
    const pages = [];
    const clients = Promise.all([1, 2].map(() => signIn(server, { onSignIn: (page) => pages.push(page) })));
    await expect.poll(() => pages).toHaveLength(2);
    const [one, two] = pages.map(({ searchParams }) => Object.fromEntries(searchParams));
    expect((await fetch(`${one.redirect_uri}?code=x&state=${two.state}`)).status).toBe(400);
    await Promise.all(pages.map(approve));
    for (const client of await clients) expect(await echo(client)).toBe('hello');
  });

  test('that is given up stops listening', async () => {
    const server = await startProtected();
    const stop = new AbortController();
    let callback;
    const onSignIn = (page) => {
      callback = page.searchParams.get('redirect_uri');
      stop.abort();
    };
    await expect(signIn(server, { onSignIn, signal: stop.signal })).rejects.toMatchObject({ name: 'AbortError' });
    await expect(fetch(callback)).rejects.toThrow();
  });
});

describe.each(['http', 'sse'])('a sign-in while connecting by %s', (transport) => {
  const start = async (options, handler = transports[transport === 'sse' ? 'sse' : 'modern']()) =>
    open({ url: (await startProtected(handler)).url, transport }, { startTimeout: 2000, ...options });

  test('may outlast startTimeout', async () => {
    const onSignIn = (page) => new Promise((resolve) => setTimeout(resolve, 2100)).then(() => approve(page));
    expect(await echo(await start({ onSignIn }))).toBe('hello');
  });

  test('leaves startTimeout in force for the rest', async () => {
    await expect(start({ onSignIn: approve, startTimeout: 700 }, () => true)).rejects.toThrow('setting: startTimeout');
  });

  test('ends at maxTotalTimeout, or by the signal', async () => {
    await expect(start({ onSignIn() {}, maxTotalTimeout: 100 })).rejects.toThrow(/sign-in.*setting: maxTotalTimeout/);
    const stop = new AbortController();
    const onSignIn = () => stop.abort(new Error('enough'));
    await expect(start({ onSignIn, signal: stop.signal })).rejects.toThrow('enough');
  });
});
