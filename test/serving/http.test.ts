import { connect } from 'node:net';
import { serve } from 'tooldock/server';
import { expect, test } from 'vitest';
import { workshop } from '../fixtures/workshop.mjs';
import { listen, META, openSession, send, startWorkshop, stateless, textOf, tool, whole } from './wire.js';

const add = (headers?) => stateless('tools/call', tool('add', { a: 1, b: 2 }), headers);
const wait = (name) => stateless('tools/call', tool('wait', { name }, { progressToken: name }));
const subscribe = () => stateless('subscriptions/listen', { notifications: { toolsListChanged: true } });

test('a plain call gets plain JSON, with or without a final slash', async () => {
  const { url } = await startWorkshop();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  for (const spelling of [url, `${url}/`, `${url}?a=1`]) {
    const reply = await whole(spelling, add());
    expect([reply.status, reply.headers['content-type'], textOf(reply.last)]).toEqual([200, 'application/json', '3']);
  }
  expect((await whole(new URL('/other', url), add())).status).toBe(404);
  expect((await whole(url, { method: 'GET' })).status).toBe(405);
  expect((await whole(url, { ...add(), body: { ...add().body, id: undefined } })).status).toBe(202);
});

test('headers must say what the body says', async () => {
  const { url } = await startWorkshop();
  const locate = (args, headers?) => stateless('tools/call', tool('locate', args), headers);
  for (const request of [
    add({ 'mcp-protocol-version': undefined }),
    add({ 'mcp-protocol-version': '2025-11-25' }),
    add({ 'mcp-method': 'tools/list' }),
    add({ 'mcp-name': undefined }),
    add({ 'mcp-name': 'Add' }),
    locate({ region: 'west' }),
    locate({ region: 'west' }, { 'mcp-param-region': 'east' }),
    locate({}, { 'mcp-param-region': 'east' }),
    locate({ region: '42' }, { 'mcp-param-region': '42.0' }),
  ]) {
    expect(await whole(url, request)).toMatchObject({ status: 400, last: { id: 1, error: { code: -32020 } } });
  }
  const headers = { 'mcp-param-region': '=?base64?5YyX5Lqs?=', 'mcp-param-zone': '42.0' };
  expect(textOf((await whole(url, locate({ region: '北京', zone: 42 }, headers))).last)).toBe('北京');
});

test('errors get the status that the protocol gives them', async () => {
  const { url } = await startWorkshop();
  const outcome = async (request) => whole(url, request).then(({ status, last }) => [status, last.error.code]);
  expect(await outcome(stateless('no/such'))).toEqual([404, -32601]);
  expect(await outcome(stateless('tools/call', tool('confirm')))).toEqual([400, -32021]);
  expect(await outcome(stateless('tools/call', tool('nothing')))).toEqual([200, -32602]);
  expect(await outcome({ ...add(), body: { ...add().body, params: {} } })).toEqual([400, -32602]);
});

test('a result that cannot be written as JSON becomes an error', async () => {
  const circle = {};
  circle.circle = circle;
  const { url } = await listen({ handle: () => circle });
  expect((await whole(url, stateless('tools/list'))).last).toMatchObject({ id: 1, error: { code: -32603 } });
});

test('a body that arrives byte by byte keeps its characters', async () => {
  const { url } = await startWorkshop();
  const { body, headers } = stateless('tools/call', tool('echo', { text: '中文😀' }));
  const bytes = Buffer.from(`\ufeff${JSON.stringify(body)}`);
  const head = { ...headers, host: 'localhost', 'content-type': 'application/json', 'transfer-encoding': 'chunked' };
  const socket = connect(new URL(url).port, '127.0.0.1').setEncoding('utf8');
  socket.write(
    `POST /mcp HTTP/1.1\r\n${Object.entries(head)
      .map((pair) => `${pair.join(': ')}\r\n`)
      .join('')}`,
  );
  socket.write('connection: close\r\n\r\n');
  for (const byte of bytes) socket.write(Buffer.from([0x31, 13, 10, byte, 13, 10]));
  socket.write('0\r\n\r\n');
  expect((await socket.toArray()).join('')).toContain('{"text":"中文😀"}');
});

test('progress opens a stream, and closing it cancels the call', async () => {
  const { url, seen, open, serving } = await startWorkshop();
  const [kept, dropped] = await Promise.all([send(url, wait('kept')), send(url, wait('dropped'))]);
  expect(kept.headers).toMatchObject({ 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
  expect(serving.stats()).toEqual({ inFlight: 2, sessions: 0, streams: 2, closing: false });
  dropped.drop();
  await expect.poll(() => seen.cancelled).toEqual(['dropped']);
  open('kept');
  const { messages } = await kept.done;
  expect(messages.map((message) => message.params?.progress ?? textOf(message))).toEqual([1, 2, 'kept done']);
  await expect.poll(() => serving.stats()).toMatchObject({ inFlight: 0, streams: 0 });
});

test('a silent call and a silent subscription are kept alive', async () => {
  const { url } = await startWorkshop({ keepAliveInterval: 20 });
  for (const request of [stateless('tools/call', tool('wait', { name: 'a' })), subscribe()]) {
    const reply = await send(url, request);
    await expect.poll(() => reply.text).toContain(': keep-alive\n\n');
  }
});

test('past a cap the answer is a quick 503, and a service can refuse with 429', async () => {
  const { url, open } = await startWorkshop({ maxInFlight: 1, maxSubscriptions: 1 });
  await send(url, subscribe());
  const running = await send(url, wait('a'));
  for (const [request, setting] of [
    [add(), 'maxInFlight'],
    [subscribe(), 'maxSubscriptions'],
  ]) {
    const refused = await whole(url, request);
    expect(refused).toMatchObject({
      status: 503,
      headers: { 'retry-after': '1' },
      text: expect.stringContaining(setting),
    });
  }
  open('a');
  await running.done;
  const rationed = { status: 429, headers: { 'retry-after': '7' }, last: { error: { message: 'Slow down' } } };
  expect(await whole(url, stateless('tools/call', tool('rationed')))).toMatchObject(rationed);
  expect(await (await openSession(url)).ask('tools/call', tool('rationed'))).toMatchObject(rationed);
});

test('a slow reader loses log lines but not its result', async () => {
  const { url } = await startWorkshop({ maxBufferedBytes: 100_000 });
  const meta = { ...META, 'io.modelcontextprotocol/logLevel': 'info' };
  const reply = await whole(url, stateless('tools/call', tool('flood', { count: 5000, size: 10_000 }, meta)));
  expect(reply.text.length).toBeLessThan(10_000_000);
  expect(textOf(reply.last)).toBe('flooded');
});

test('a subscriber that stops reading is cut off', async () => {
  let exchange;
  const handle = (_, given) => {
    exchange = given;
    exchange.notify('notifications/subscriptions/acknowledged');
    return new Promise(() => {});
  };
  const { url } = await listen({ handle }, { maxBufferedBytes: 100_000 });
  await send(url, { ...subscribe(), paused: true });
  for (let sent = 0; sent < 5000 && !exchange.cancelled; sent++) {
    exchange.notify('notifications/resources/updated', { uri: 'x'.repeat(10_000) });
    await new Promise(setImmediate);
  }
  expect(exchange.cancelled).toBe(true);
});

test('close lets running calls finish, ends subscriptions, and stops listening', async () => {
  const { url, serving, open } = await startWorkshop({ drainTimeout: 30_000 });
  const [running, subscription] = [await send(url, wait('a')), await send(url, subscribe())];
  const listening = await (await openSession(url)).listen();
  void serving.close();
  await expect.poll(() => serving.stats().closing).toBe(true);
  await expect(whole(url, add())).rejects.toThrow('ECONNREFUSED');
  open('a');
  expect(textOf((await running.done).last)).toBe('a done');
  expect((await subscription.done).last.result.resultType).toBe('complete');
  await Promise.all([listening.done, serving.closed]);
});

test('close waits for a large answer that is still on its way', async () => {
  const { url, serving } = await startWorkshop({ drainTimeout: 30_000 });
  const text = 'x'.repeat(8_000_000);
  const reply = await send(url, { ...stateless('tools/call', tool('echo', { text })), paused: true });
  void serving.close();
  setTimeout(reply.read, 100);
  expect((await reply.done).last.result.structuredContent.text).toHaveLength(text.length);
});

test('routes answer beside the endpoint, and the tap sees both directions', async () => {
  const tapped = [];
  const { url } = await startWorkshop({
    auth: { tokens: { ada: 'secret' } },
    onMessage: (direction, message) => tapped.push([direction, message.id]),
    routes: {
      '/health': { public: true, handle: ({ stats }) => ({ body: `closing ${stats.closing}` }) },
      '/me': { handle: async ({ identity }) => ({ status: 201, body: identity.subject }) },
    },
  });
  const headers = { authorization: 'Bearer secret' };
  await whole(url, add(headers));
  expect(tapped).toEqual([
    ['to-server', 1],
    ['from-server', 1],
  ]);
  const get = (path, sent?) => whole(new URL(path, url), { method: 'GET', headers: sent });
  expect(await get('/health')).toMatchObject({ status: 200, text: 'closing false' });
  expect((await get('/health', { host: 'evil.example' })).status).toBe(403);
  expect((await get('/me')).status).toBe(401);
  expect(await get('/me', headers)).toMatchObject({ status: 201, text: 'ada' });
});

test('wrong options are refused before anything listens', async () => {
  const { server } = workshop();
  const { url } = await listen(server);
  for (const [options, message] of [
    [{ host: '0.0.0.0' }, 'allowUnauthenticated'],
    [{ host: '' }, 'allowUnauthenticated'],
    [{ port: Number(new URL(url).port) }, 'in use'],
    [{ port: Number.NaN }, 'whole number'],
    [{ maxDepth: '5' }, 'maxDepth'],
    [{ auth: {} }, 'at least one'],
    [{ auth: { tokens: { ada: undefined } } }, 'auth.tokens.ada'],
    [{ auth: { tokens: { ada: 'same', bo: 'same' } } }, 'same token'],
    [{ auth: { jwt: { issuer: 'https://id.example' } } }, 'audience'],
    [{ allowedHosts: ['https://a.example'] }, 'allowedHosts'],
    [{ allowedOrigins: ['a.example'] }, 'allowedOrigins'],
  ]) {
    await expect(serve(server, { port: 0, ...options })).rejects.toThrow(message);
  }
});
