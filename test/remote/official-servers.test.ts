import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { NodeStreamableHTTPServerTransport, toNodeHandler } from '@modelcontextprotocol/node';
import { InMemoryEventStore } from '@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js';
import { McpServer as ServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, McpServer as ServerV2 } from '@modelcontextprotocol/server';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { echo, listen, open, said } from './mocks.js';

const question = { message: 'Name?', requestedSchema: { type: 'object', properties: { name: { type: 'string' } } } };

function build(Server, log) {
  const server = new Server({ name: 'official', version: '1.0.0' });
  const contextOf = (given) =>
    given.mcpReq ?? { signal: given.signal, _meta: given._meta, notify: given.sendNotification };
  const tool = (name, run) => server.registerTool(name, {}, (given) => run(contextOf(given), given));
  const text = z.string().meta({ 'x-mcp-header': 'Text' });
  server.registerTool('echo', { inputSchema: z.object({ text }) }, ({ text }) => said(text));
  tool('count', async ({ _meta, notify }) => {
    await notify({ method: 'notifications/progress', params: { progressToken: _meta.progressToken, progress: 1 } });
    return said('counted');
  });
  tool('wait', async ({ signal }) => {
    log.push('waiting');
    await once(signal, 'abort');
    log.push('cancelled');
    return said('stopped');
  });
  tool('ask', async () => said((await server.server.elicitInput(question)).content.name));
  tool('grow', () => {
    tool('grown', () => said('new'));
    return said('grew');
  });
  tool('poll', async (_context, given) => {
    log.push('poll');
    given.closeSSEStream();
    await new Promise((resolve) => setTimeout(resolve, 20));
    return said('resumed');
  });
  server.registerResource('note', 'note://a', {}, (uri) => ({ contents: [{ uri: uri.href, text: '你好' }] }));
  server.registerPrompt('问候', {}, () => ({ messages: [{ role: 'user', content: { type: 'text', text: 'Hi' } }] }));
  return server;
}

const withSessions = (Server, Transport, options) => (log) => {
  const sessions = new Map();
  return async (request, response) => {
    let transport = sessions.get(request.headers['mcp-session-id']);
    if (!transport) {
      transport = new Transport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => sessions.set(id, transport),
        onsessionclosed: () => log.push('deleted'),
        ...options,
      });
      await build(Server, log).connect(transport);
    }
    await transport.handleRequest(request, response);
  };
};

const stateless = (log) => async (request, response) => {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await build(ServerV1, log).connect(transport);
  await transport.handleRequest(request, response);
};

function overSse(log) {
  let transport;
  return async (request, response) => {
    if (request.url.startsWith('/messages')) return transport.handlePostMessage(request, response);
    if (request.method !== 'GET') return response.writeHead(404).end();
    transport = new SSEServerTransport('/messages', response);
    await build(ServerV1, log).connect(transport);
  };
}

const perRequest = (log) => toNodeHandler(createMcpHandler(() => build(ServerV2, log)));
const v1Sessions = (options = {}) => withSessions(ServerV1, StreamableHTTPServerTransport, options);
const v2Sessions = withSessions(ServerV2, NodeStreamableHTTPServerTransport, {});

async function start(handler, options = {}) {
  const log = [];
  const { url } = await listen(createServer(handler(log)));
  const onElicit = () => ({ action: 'accept', content: { name: '小明' } });
  return { log, client: await open(url, { onElicit, ...options }) };
}

describe.each([
  { name: 'v1 with sessions', handler: v1Sessions(), session: true },
  { name: 'v1 with JSON answers', handler: v1Sessions({ enableJsonResponse: true }), session: true, json: true },
  { name: 'v1 without sessions', handler: stateless },
  { name: 'v1 on HTTP+SSE', handler: overSse, transport: 'sse', session: true },
  { name: 'v2', handler: perRequest, era: 'modern' },
  { name: 'v2 in the handshake era', handler: perRequest, options: { era: 'legacy' } },
  { name: 'v2 with sessions', handler: v2Sessions, session: true },
])('the official SDK $name', ({ handler, options, era = 'legacy', transport = 'http', session, json }) => {
  test('serves tools, resources and prompts', async () => {
    const { client } = await start(handler, options);
    expect(client.server).toMatchObject({ era, transport, info: { name: 'official' } });
    const texts = ['plain', ' 你好\n', '=?base64?x?='];
    expect(await Promise.all(texts.map((text) => echo(client, text)))).toEqual(texts);
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('echo');
    expect((await client.readResource({ uri: 'note://a' })).contents).toMatchObject([{ text: '你好' }]);
    expect((await client.getPrompt({ name: '问候' })).messages).toHaveLength(1);
  });

  test.skipIf(json)('reports progress', async () => {
    const { client } = await start(handler, options);
    const progress = [];
    await client.callTool({ name: 'count' }, { onprogress: (step) => progress.push(step) });
    expect(progress).toEqual([{ progress: 1 }]);
  });

  test.runIf(session || era === 'modern')('sees a cancellation', async () => {
    const { client, log } = await start(handler, options);
    const stop = new AbortController();
    const call = client.callTool({ name: 'wait' }, { signal: stop.signal });
    await expect.poll(() => log).toContain('waiting');
    stop.abort();
    await expect(call).rejects.toMatchObject({ name: 'AbortError' });
    await expect.poll(() => log).toContain('cancelled');
  });

  test.runIf(session)('asks questions and announces changes', async () => {
    const { client } = await start(handler, options);
    expect(await client.callTool({ name: 'ask' })).toMatchObject(said('小明'));
    const news = [];
    await client.subscribe({ toolsListChanged: true }, (method) => news.push(method));
    await client.callTool({ name: 'grow' });
    await expect.poll(() => news).toEqual(['notifications/tools/list_changed']);
  });
});

test('a stream that the official SDK closes early is resumed, and the session is deleted at the end', async () => {
  const { client, log } = await start(v1Sessions({ eventStore: new InMemoryEventStore(), retryInterval: 10 }));
  expect(await client.callTool({ name: 'poll' })).toMatchObject(said('resumed'));
  await client.close();
  expect(log).toEqual(['poll', 'deleted']);
});
