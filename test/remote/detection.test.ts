import { connect } from 'tooldock';
import { expect, test } from 'vitest';
import { echo, failure, first, legacy, mock, modern, on, open, sse } from './mocks.js';

const steps = (server) => server.seen.map(({ rpc }) => rpc);

test('a current server costs one request', async () => {
  const server = await mock(modern);
  expect((await open(server.url)).server).toMatchObject({ era: 'modern', transport: 'http' });
  expect(steps(server)).toEqual(['server/discover']);
});

test.each([
  ['an empty 400', (turn) => turn.status(400)],
  ['a 200 with an error', (turn) => turn.error(200, -32601, 'Method not found')],
  ['an empty result', (turn) => turn.result({})],
  ['a 202', (turn) => turn.status(202)],
  ['a 500', (turn) => turn.status(500)],
  ['a dropped socket', (turn) => turn.response.destroy()],
  ['silence', () => {}],
])('a server that meets the probe with %s gets the handshake', async (_, answer) => {
  const server = await mock(on('server/discover', answer), legacy());
  const client = await open(server.url, { startTimeout: 6000 });
  expect(client.server).toMatchObject({ era: 'legacy', transport: 'http' });
  expect(await echo(client)).toBe('hello');
});

test('a current server that fails its first request is asked again', async () => {
  const server = await mock(
    first('server/discover', (turn) => turn.status(503)),
    modern,
  );
  expect((await open(server.url)).server.era).toBe('modern');
});

test('HTTP+SSE is found last, or used at once when named', async () => {
  const [found, named] = [await mock(sse()), await mock(sse())];
  expect((await open(found.url)).server.transport).toBe('sse');
  expect(steps(found).slice(0, 3)).toEqual(['server/discover', 'initialize', 'GET']);
  await open({ url: named.url, transport: 'sse' });
  expect(steps(named)[0]).toBe('GET');
});

test('an HTTP+SSE server that opens its stream for a POST too is recognised', async () => {
  const handler = sse();
  const server = await mock((turn) => handler(turn.request.url === '/mcp' ? { ...turn, rpc: 'GET' } : turn));
  expect(await echo(await open(server.url))).toBe('hello');
});

test('a server error is reported as itself, with no try of HTTP+SSE', async () => {
  const server = await mock((turn) => turn.response.writeHead(500).end('database is down'));
  await expect(connect({ url: server.url })).rejects.toThrow(/handshake: HTTP 500 \(database is down\)/);
  expect(steps(server)).not.toContain('GET');
});

test('when nothing fits, every attempt is reported, and the query is not', async () => {
  const server = await mock(on('GET', (turn) => turn.status(405)));
  const { message } = await failure(connect({ url: `${server.url}?key=secret-key` }));
  expect(message).toMatch(/server\/discover: HTTP 404.*\n.*handshake: HTTP 404.*\n.*HTTP\+SSE: HTTP 405/);
  expect(message).not.toContain('secret-key');
});

test('a web page is named as the cause', async () => {
  const server = await mock((turn) => turn.response.writeHead(200, { 'content-type': 'text/html' }).end('<html>'));
  await expect(connect({ url: server.url })).rejects.toThrow(/text\/html that is not JSON-RPC/);
});

test('a refusal ends detection, with its reason and without the credential', async () => {
  const server = await mock((turn) => turn.response.writeHead(401).end(`bad key ${turn.headers.authorization}`));
  const error = await failure(connect({ url: server.url, headers: { Authorization: 'Bearer sk-12345678' } }));
  expect(error).toMatchObject({ code: 'unauthorized', message: expect.stringContaining('bad key Bearer ***') });
  expect(server.seen).toHaveLength(1);
});

test('a closed port is named with the network error', async () => {
  const server = await mock();
  await server.stop();
  const error = await failure(connect({ url: server.url }));
  expect(error).toMatchObject({ code: 'network', message: expect.stringContaining('ECONNREFUSED') });
});

test.each([undefined, 'sse'])('a silent server is given up at startTimeout (transport %s)', async (transport) => {
  const server = await mock(() => true);
  await expect(connect({ url: server.url, transport }, { startTimeout: 300 })).rejects.toThrow(/startTimeout/);
  await expect.poll(() => server.seen.every(({ response }) => response.destroyed)).toBe(true);
});

test('an HTTP+SSE endpoint on another origin gets nothing', async () => {
  const other = await mock();
  const server = await mock(sse(`${other.origin}/messages`));
  await expect(connect({ url: server.url, headers: { 'x-key': 'secret' } })).rejects.toThrow(/another origin/);
  expect(other.seen).toEqual([]);
});

test('a bad URL or header is a usage error that keeps the value to itself', async () => {
  await expect(connect({ url: 'localhost:1/mcp' })).rejects.toMatchObject({ name: 'UsageError' });
  const server = await mock(modern);
  const error = await failure(connect({ url: server.url, headers: { 'X-Key': 'secret\nvalue' } }));
  expect(error.message).toMatch(/"X-Key"/);
  expect(error.message).not.toContain('secret');
});
