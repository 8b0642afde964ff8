// Hosts under .test exist only inside the mock proxy, or through the stubbed resolver, so nothing leaves loopback.
import dns from 'node:dns';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { connect } from 'tooldock';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { httpRequest } from '../../src/platform/http.js';
import { fixture, runNode, scratch } from '../support/command.js';
import { selfSigned } from './certificate.js';
import { echo, failure, listen, mock, mockHandler, modern, open, transports } from './mocks.js';

beforeEach(() => {
  const { lookup } = dns;
  vi.spyOn(dns, 'lookup').mockImplementation((_host, ...rest) => lookup('127.0.0.1', ...rest));
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** A proxy whose tunnels all end at a TLS server for `secure.test`. */
async function startTunnel(handler, status = 200) {
  const { key, cert } = selfSigned('secure.test');
  const inner = mockHandler(handler);
  const secure = createSecureServer({ key, cert }, inner.handle);
  const tunnels = [];
  const proxy = createServer().on('connect', (request, socket) => {
    tunnels.push(request);
    socket.on('error', () => {}).write(`HTTP/1.1 ${status} -\r\n\r\n`);
    if (status === 200) secure.emit('connection', socket);
    else socket.end();
  });
  const { origin } = await listen(proxy);
  const trusted = join(scratch(), 'ca.pem');
  writeFileSync(trusted, cert);
  const call = (env = {}) =>
    runNode([fixture('remote-call.mjs'), 'https://secure.test/mcp'], {
      env: { HTTPS_PROXY: origin, NODE_EXTRA_CA_CERTS: trusted, ...env },
    });
  return { origin, tunnels, call, seen: inner.seen };
}

test.each(Object.keys(transports))('HTTPS_PROXY carries the %s transport, and the script still ends', async (name) => {
  const { origin, call, tunnels, seen } = await startTunnel(transports[name]());
  expect(await call({ HTTPS_PROXY: origin.replace('//', '//me:pass@') })).toMatchObject({
    status: 0,
    stdout: 'hello\n',
  });
  expect(tunnels[0].url).toBe('secure.test:443');
  expect(tunnels[0].headers['proxy-authorization']).toBe(`Basic ${btoa('me:pass')}`);
  expect(seen[0].headers['proxy-authorization']).toBeUndefined();
});

test('a proxy given with no scheme is plain HTTP', async () => {
  const { origin, call } = await startTunnel(modern);
  expect((await call({ HTTPS_PROXY: new URL(origin).host })).stdout).toBe('hello\n');
});

test('an untrusted certificate is named, with the setting', async () => {
  const { call, seen } = await startTunnel(modern);
  expect((await call({ NODE_EXTRA_CA_CERTS: undefined })).stderr).toMatch(/self.signed.*NODE_EXTRA_CA_CERTS/);
  expect(seen).toEqual([]);
});

test('a redirect from https to http is refused, with the URL to use', async () => {
  const { call } = await startTunnel((turn) => turn.status(307, { location: 'http://secure.test/mcp/' }));
  expect((await call()).stderr).toContain('not encrypted. Try https://secure.test/mcp/');
});

test.each([403, 407])(
  "a tunnel refused with %i is the proxy's doing, and its password stays hidden",
  async (status) => {
    const { origin } = await startTunnel(modern, status);
    vi.stubEnv('HTTPS_PROXY', origin.replace('//', '//me:hunter2@'));
    const { message } = await failure(connect({ url: `https://refused-${status}.test/mcp` }));
    expect(message).toContain(`The proxy ${new URL(origin).host} answered HTTP ${status}`);
    expect(message).not.toContain('hunter2');
  },
);

test('HTTP_PROXY is used, except for NO_PROXY and loopback', async () => {
  const [proxy, direct] = [await mock(modern), await mock(modern)];
  vi.stubEnv('http_proxy', proxy.origin);
  vi.stubEnv('NO_PROXY', '.inside.test');
  for (const url of ['http://outside.test/mcp', `http://a.inside.test:${direct.port}/mcp`, direct.url]) {
    expect(await echo(await open(url))).toBe('hello');
  }
  expect(proxy.seen.map(({ request }) => request.url)).toEqual(['http://outside.test/mcp', 'http://outside.test/mcp']);
  expect(direct.seen).toHaveLength(4);
});

test('a proxy that is down, or is not HTTP, is named', async () => {
  const proxy = await mock();
  await proxy.stop();
  vi.stubEnv('HTTP_PROXY', proxy.origin);
  await expect(connect({ url: 'http://down.test/' })).rejects.toThrow(
    /through the proxy 127.0.0.1:\d+: .*ECONNREFUSED/,
  );
  vi.stubEnv('HTTP_PROXY', `socks5://127.0.0.1:${proxy.port}`);
  await expect(connect({ url: 'http://socks.test/' })).rejects.toThrow(/Set HTTP_PROXY/);
});

test('OAuth goes through the proxy too, and a remote server cannot point it at this machine', async () => {
  const local = await mock();
  const proxy = await mock((turn) =>
    turn.request.url.endsWith('/metadata')
      ? turn.json({ resource: 'http://guarded.test', authorization_servers: [local.origin] })
      : turn.status(401, { 'www-authenticate': 'Bearer resource_metadata="http://guarded.test/metadata"' }),
  );
  vi.stubEnv('HTTP_PROXY', proxy.origin);
  await expect(connect({ url: 'http://guarded.test/mcp' })).rejects.toThrow(/not a remote https URL/);
  expect([proxy.seen.length, local.seen.length]).toEqual([2, 0]);
});

test('a proxy that never answers is let go at the time limit', async () => {
  const sockets = [];
  const silent = createServer().on('connect', (_request, socket) => sockets.push(socket.resume()));
  vi.stubEnv('HTTPS_PROXY', (await listen(silent)).origin);
  await expect(connect({ url: 'https://silent.test/' }, { startTimeout: 500 })).rejects.toThrow(/startTimeout/);
  await expect(httpRequest('https://silent.test/', { idleTimeout: 200 })).rejects.toThrow(/sent nothing/);
  await expect
    .poll(() => sockets.map((socket) => socket.readableEnded))
    .toSatisfy((ended) => ended.length > 0 && ended.every(Boolean));
});
