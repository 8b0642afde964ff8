import { completable, MemoryState, ResourceTemplate } from 'tooldock/server';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { clientOf, newServer, send, start } from './helpers.js';

const read = async (server, uri) => (await send(server, 'resources/read', { uri })).contents[0];

test.each([
  ['text', { mimeType: 'text/plain', text: 'text' }],
  [Uint8Array.of(1, 2, 3).subarray(1), { mimeType: 'application/octet-stream', blob: 'AgM=' }],
  [{ contents: ['a'] }, { mimeType: 'application/json', text: '{"contents":["a"]}' }],
  [{ contents: [{ uri: 'x://r', text: 'full' }] }, { text: 'full' }],
])('a resource may return a plain value (%#)', async (value, contents) => {
  const server = newServer();
  server.registerResource('r', 'x://r', {}, () => value);
  expect(await read(server, 'x://r')).toEqual({ uri: 'x://r', ...contents });
});

test('variables arrive decoded, however the URI was typed', async () => {
  const server = newServer();
  server.registerResource('hi', new ResourceTemplate('hi://{name}'), {}, (_uri, { name }) => name);
  server.registerResource('zh', new ResourceTemplate('db://客户/{name}'), {}, (_uri, { name }) => name);
  for (const name of ['Ann Lee', '张三', 'José', 'McDonald', "O'Neil"]) {
    for (const prefix of ['hi://', 'db://客户/', encodeURI('db://客户/')]) {
      expect((await read(server, prefix + name)).text).toBe(name);
      expect((await read(server, prefix + encodeURIComponent(name))).text).toBe(name);
    }
  }
});

test('no spelling of ".." reaches a variable as a path segment', async () => {
  const server = newServer();
  server.registerResource('f', new ResourceTemplate('file:///notes/{+path}'), {}, (_uri, { path }) => path);
  server.registerResource('n', new ResourceTemplate('note://{name}'), {}, (_uri, { name }) => name);
  expect((await read(server, 'file:///notes/a/b..c')).text).toBe('a/b..c');
  for (const path of ['../x', '%2e%2e/x', '..%2Fx', 'a%2F..%2F..%2Fx', '..%5Cx']) {
    await expect(read(server, `file:///notes/${path}`)).rejects.toMatchObject({ code: -32602 });
    await expect(read(server, `note://${path}`)).rejects.toMatchObject({ code: -32602 });
  }
});

test('what is missing, malformed or too long is refused', async () => {
  const server = newServer({ maxUriLength: 50 });
  server.registerResource('none', new ResourceTemplate('x://{id}'), {}, () => undefined);
  await expect(read(server, 'x://1')).rejects.toMatchObject({ code: -32602, data: { uri: 'x://1' } });
  await expect(read(server, 'y://1')).rejects.toMatchObject({ code: -32602, data: { uri: 'y://1' } });
  await expect(read(server, 'guide')).rejects.toThrow('not a valid URI');
  await expect(read(server, `x://${'1'.repeat(50)}`)).rejects.toThrow('maxUriLength');
  expect(() => server.registerResource('t', 'x://{id}', {}, () => '')).toThrow('ResourceTemplate');
});

test("a resource's cache hint wins over the server's", async () => {
  const server = newServer({ cacheHints: { 'resources/read': { ttlMs: 1, cacheScope: 'public' } } });
  server.registerResource('r', 'x://r', { cacheHint: { ttlMs: 9 } }, () => 'r');
  expect(await send(server, 'resources/read', { uri: 'x://r' })).toMatchObject({ ttlMs: 9, cacheScope: 'public' });
});

test('a prompt checks and completes its arguments', async () => {
  const server = newServer();
  const city = completable(z.string(), (typed) => Array.from({ length: 150 }, (_, at) => typed + at));
  const argsSchema = z.object({ city: city.describe('Where').optional(), tone: z.enum(['warm', 'dry']) });
  server.registerPrompt('trip', { argsSchema }, ({ tone }) => `Be ${tone}`);
  const client = await clientOf(server);
  const complete = async (name, value) =>
    (await client.complete({ ref: { type: 'ref/prompt', name: 'trip' }, argument: { name, value } })).completion;

  expect(await complete('city', 'P')).toMatchObject({ values: { 0: 'P0', length: 100 }, total: 150, hasMore: true });
  expect((await complete('tone', 'W')).values).toEqual(['warm']);
  expect((await complete('constructor', '')).values).toEqual([]);
  const { messages } = await client.getPrompt({ name: 'trip', arguments: { tone: 'dry' } });
  expect(messages).toEqual([{ role: 'user', content: { type: 'text', text: 'Be dry' } }]);
  await expect(client.getPrompt({ name: 'trip' })).rejects.toThrow(/tone: .*warm/);
});

const listen = (server, ...uris) =>
  start(server, 'subscriptions/listen', { notifications: { resourceSubscriptions: uris } });

test("an update reaches each replica's subscribers once", async () => {
  const shared = new MemoryState();
  const replicas = [newServer({ shared }), newServer({ shared })];
  const listeners = replicas.map((replica) => listen(replica, 'x://a'));
  await expect.poll(() => listeners.every(({ heard }) => heard.length === 1)).toBe(true);
  await replicas[0].sendResourceUpdated('x://b');
  await replicas[0].sendResourceUpdated('x://a');
  const _meta = { 'io.modelcontextprotocol/subscriptionId': 1 };
  for (const { heard, exchange, result } of listeners) {
    exchange.cancel();
    await result;
    expect(heard.slice(1)).toEqual([{ method: 'notifications/resources/updated', params: { uri: 'x://a', _meta } }]);
  }
  await expect.poll(() => shared.publish('test:changes', '{"change":{}}')).toBe(false);
});

test("a replica's own subscribers do not depend on shared state", async () => {
  const shared = new MemoryState();
  shared.publish = shared.subscribe = () => Promise.reject(new Error('down'));
  const reported = vi.spyOn(console, 'error').mockImplementation(() => {});
  const server = newServer({ shared });
  const { heard } = listen(server, 'x://a');
  await expect.poll(() => heard.length).toBe(1);
  await server.sendResourceUpdated('x://a');
  expect(heard).toHaveLength(2);
  expect(reported).toHaveBeenCalled();
  reported.mockRestore();
});

test('what is watched is limited, and freed when its listener leaves', async () => {
  const server = newServer({ maxWatched: 3 });
  const first = listen(server, 'x://a', 'x://b');
  await expect(listen(server).result).rejects.toThrow('maxWatched');
  first.exchange.cancel();
  await first.result;
  const second = listen(server, 'x://c', 'x://d');
  await expect.poll(() => second.heard.length).toBe(1);
  await server.close();
  expect(await second.result).toMatchObject({ resultType: 'complete' });
});

test('a subscriber hears of a change however its URI is spelled, in its own spelling', async () => {
  const server = newServer();
  const { heard } = start(server, 'subscriptions/listen', {
    notifications: { resourceSubscriptions: ['note://小 龙'] },
  });
  await expect.poll(() => heard.length).toBe(1);
  await server.sendResourceUpdated(`note://${encodeURIComponent('小 龙')}`);
  await server.sendResourceUpdated('note://小');
  expect(heard.slice(1).map(({ params }) => params.uri)).toEqual(['note://小 龙']);
});
