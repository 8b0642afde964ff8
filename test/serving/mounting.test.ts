import { once } from 'node:events';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { createAdaptorServer } from '@hono/node-server';
import express from 'express';
import { Hono } from 'hono';
import { createHttpHandler } from 'tooldock/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { HostGuard } from '../../src/server/transport/guard.js';
import { workshop } from '../fixtures/workshop.mjs';
import { hello, listen, openSession, openSse, rpc, send, stateless, textOf, tool, until, whole } from './wire.js';

async function mount(service, options, makeServer) {
  const handler = createHttpHandler(service, { drainTimeout: 0, ...options });
  const server = makeServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(async () => {
    await handler.close();
    server.close().closeAllConnections();
  });
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, ...handler };
}
const inExpress = (app) => (handler) => app.all(['/mcp', '/sse'], handler.node);
const inHono = (handler) => {
  const app = new Hono().on('ALL', ['/mcp', '/sse'], (context) => handler.fetch(context.req.raw));
  return createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false });
};
const WAYS = {
  port: listen,
  Express: (service, options) => mount(service, options, inExpress(express())),
  Hono: (service, options) => mount(service, options, inHono),
};
const add = (headers?) => stateless('tools/call', tool('add', { a: 1, b: 2 }), headers);

describe.each(Object.entries(WAYS))('%s', (_, start) => {
  test('serves all three transports', async () => {
    const { url } = await start(workshop().server);
    expect(textOf((await whole(url, add())).last)).toBe('3');
    const session = await openSession(url, { capabilities: { elicitation: {} } });
    const asking = await session.post(rpc(1, 'tools/call', tool('confirm')));
    const { id } = await until(() => asking.messages[0]);
    await session.post({ jsonrpc: '2.0', id, result: { action: 'decline' } });
    expect(textOf((await asking.done).last)).toBe('decline');
    const sse = await openSse(url);
    expect((await sse.post(hello('2024-11-05'))).status).toBe(202);
    expect((await sse.answerTo(0)).result.protocolVersion).toBe('2024-11-05');
  });

  test('large bodies share one budget while they arrive and while they run; small ones always get in', async () => {
    const { server, seen, open } = workshop();
    const { url } = await start(server, { maxMessageBytes: 300_000, maxInFlightBytes: 300_000 });
    const pad = 'x'.repeat(200_000);
    const large = () => whole(url, stateless('tools/call', tool('add', { a: 1, b: 2, pad })));
    const status = async () => (await large()).status;

    const stalled = request(url, { method: 'POST', headers: { 'content-type': 'application/json' }, agent: false });
    stalled.on('error', () => {}).write(pad);
    await expect.poll(status).toBe(503);
    expect(await large()).toMatchObject({
      headers: { 'retry-after': '1' },
      text: expect.stringContaining('maxInFlightBytes'),
    });
    expect((await whole(url, add())).status).toBe(200);
    stalled.destroy();
    await expect.poll(status).toBe(200);

    const [session, sse] = [await openSession(url), await openSse(url)];
    const wait = (name) => tool('wait', { name, pad }, { progressToken: 1 });
    for (const [name, post] of Object.entries({
      stateless: (params) => send(url, stateless('tools/call', params)),
      session: (params) => session.post(rpc(1, 'tools/call', params)),
      sse: (params) => sse.post(rpc(1, 'tools/call', params)),
    })) {
      await post(wait(name));
      await until(() => seen.started.includes(name));
      expect(await status()).toBe(503);
      open(name);
      await expect.poll(status).toBe(200);
    }
  });

  test('a body that is not UTF-8 is refused, not passed on damaged', async () => {
    const { url } = await start(workshop().server);
    const { body, headers } = stateless('tools/call', tool('echo', { text: '\xd6\xd0\xce\xc4' }));
    const gbk = Buffer.from(JSON.stringify(body), 'latin1');
    expect(await whole(url, { body: gbk, headers })).toMatchObject({
      status: 400,
      text: expect.stringContaining('not UTF-8'),
    });
    const zipped = await whole(url, { body: gzipSync(gbk), headers: { ...headers, 'content-encoding': 'gzip' } });
    expect(zipped.text).toContain('uncompressed');
  });

  test('a page cannot open a session by embedding the stream', async () => {
    const serving = await start(workshop().server);
    const from = (site) => send(new URL('/sse', serving.url), { method: 'GET', headers: { 'sec-fetch-site': site } });
    expect([(await from('cross-site')).status, serving.stats().sessions]).toEqual([403, 0]);
    expect((await from('same-origin')).status).toBe(200);
  });

  test('a client that leaves cancels its call, streamed or not', async () => {
    const { server, seen } = workshop();
    const serving = await start(server);
    (await send(serving.url, stateless('tools/call', tool('wait', { name: 'a' }, { progressToken: 1 })))).drop();
    const { body, headers } = stateless('tools/call', tool('wait', { name: 'b' }));
    const leave = new AbortController();
    const init = { method: 'POST', headers: { ...headers, 'content-type': 'application/json' }, signal: leave.signal };
    fetch(serving.url, { ...init, body: JSON.stringify(body) }).catch(() => {});
    await expect.poll(() => seen.started).toEqual(['a', 'b']);
    leave.abort();
    await expect.poll(() => seen.cancelled.toSorted()).toEqual(['a', 'b']);
    await expect.poll(() => serving.stats()).toMatchObject({ inFlight: 0, streams: 0 });
  });

  test('a foreign Host or Origin gets 403, with the setting that allows it', async () => {
    const { url } = await start(workshop().server);
    for (const [headers, setting] of [
      [{ host: 'evil.example' }, 'allowedHosts'],
      [{ origin: 'https://evil.example' }, 'allowedOrigins'],
    ]) {
      const refused = { status: 403, text: expect.stringMatching(`evil.example.*${setting}`) };
      expect(await whole(url, add(headers))).toMatchObject(refused);
      expect(await whole(new URL('/sse', url), { method: 'GET', headers })).toMatchObject(refused);
    }
  });

  test('an allowed origin gets CORS headers, and needs no token for its preflight', async () => {
    const options = { allowedHosts: ['mcp.example'], allowedOrigins: ['https://App.example/'] };
    const { url } = await start(workshop().server, { ...options, auth: { tokens: { ada: 'secret' } } });
    const headers = { host: 'mcp.example', origin: 'https://app.example' };
    const allowed = { 'access-control-allow-origin': 'https://app.example' };
    expect(await whole(url, { method: 'OPTIONS', headers })).toMatchObject({ status: 204, headers: allowed });
    expect(await whole(url, add(headers))).toMatchObject({ status: 401, headers: allowed });
    const signed = add({ ...headers, authorization: 'Bearer secret' });
    expect(await whole(url, signed)).toMatchObject({ status: 200, headers: allowed });
  });

  test('bad bodies are refused, and the server goes on', async () => {
    const { url } = await start(workshop().server, { maxMessageBytes: 100_000 });
    const large = `"${'x'.repeat(100_001)}"`;
    for (const [request, status, words] of [
      [{ body: '{"a":' }, 400, 'Parse error'],
      [{ body: '' }, 400, 'Parse error'],
      [{ body: '5' }, 400, 'JSON object'],
      [{ body: '['.repeat(20_000) + ']'.repeat(20_000) }, 400, 'maxDepth'],
      [{ body: large }, 413, 'maxMessageBytes'],
      [{ body: large, headers: { 'transfer-encoding': 'chunked' } }, 413, 'maxMessageBytes'],
      [add({ 'content-type': 'text/plain' }), 415, 'application/json'],
    ]) {
      expect(await whole(url, request)).toMatchObject({ status, text: expect.stringContaining(words) });
    }
    expect(textOf((await whole(url, add())).last)).toBe('3');
  });
});

test('behind express.json() the limits still hold, and a rounded integer is refused', async () => {
  const { url } = await mount(workshop().server, {}, inExpress(express().use(express.json())));
  expect(textOf((await whole(url, add())).last)).toBe('3');
  const deep = await whole(url, { body: '['.repeat(20_000) + ']'.repeat(20_000) });
  expect(deep).toMatchObject({ status: 400, text: expect.stringContaining('maxDepth') });
  const big = await whole(url, stateless('tools/call', tool('echo', { id: 9007199254740993n })));
  expect(big).toMatchObject({ status: 400, text: expect.stringContaining('express.json') });
});

test('under a router, HTTP+SSE names its whole path; once closed, a handler answers 503', async () => {
  const routed = (handler) => express().use('/api', express.Router().use(handler.node));
  const { url, close } = await mount(workshop().server, {}, routed);
  const stream = await send(new URL('/api/sse', url), { method: 'GET' });
  expect((await until(() => stream.events[0])).data).toMatch(/^\/api\/sse\?sessionId=/);
  await close();
  expect((await whole(new URL('/api/mcp', url), add())).status).toBe(503);
});

test.each([
  [{}, 'localhost:80', 'http://127.0.0.1:3000', true],
  [{}, '[::1]:80', 'http://[::1]:80', true],
  [{}, undefined, undefined, false],
  [{}, 'localhost.evil.example', undefined, false],
  [{}, '127.0.0.1.evil.example', undefined, false],
  [{}, 'evil.example@localhost', undefined, false],
  [{}, '192.0.2.1', undefined, false],
  [{}, 'localhost', 'null', false],
  [{}, 'localhost', 'http://localhost.evil.example', false],
  [{ wide: true }, '192.0.2.1:80', undefined, true],
  [{ wide: true }, 'evil.example', undefined, false],
  [{ allowedHosts: ['*.a.example'] }, 'MCP.a.example:8443', 'https://mcp.a.example:8443', true],
  [{ allowedHosts: ['*.a.example'] }, 'nota.example', undefined, false],
  [{ allowedHosts: ['a.example'] }, 'a.example', 'http://localhost', false],
  [{ allowedHosts: ['*'] }, 'evil.example', 'http://evil.example', false],
])('the guard with %j, for Host %s and Origin %s, allows: %s', (options, host, origin, allowed) => {
  expect(new HostGuard(options, options.wide).refusal(host, origin) === undefined).toBe(allowed);
});
