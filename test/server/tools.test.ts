import { ErrorCode, McpError } from 'tooldock/server';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { clientOf, newServer, send, start, textOf } from './helpers.js';

const sum = { inputSchema: z.object({ a: z.number(), b: z.number() }) };
const call = (server, name, args?) => send(server, 'tools/call', { name, arguments: args });

test('a synchronous handler is answered synchronously, without shared state', () => {
  const untouchable = new Proxy({}, { get: (_, name) => expect.unreachable(`shared.${String(name)} was used`) });
  const server = newServer({ shared: untouchable });
  server.registerTool('add', sum, ({ a, b }) => a + b);
  const { result } = start(server, 'tools/call', { name: 'add', arguments: { a: 1, b: 2 } });
  expect(result).toEqual({ resultType: 'complete', content: [{ type: 'text', text: '3' }] });
});

test('bad arguments are a tool error, and a bad request is refused', async () => {
  const server = newServer();
  server.registerTool('add', sum, () => expect.unreachable());
  const result = await call(server, 'add', { a: '1' });
  expect(result.isError).toBe(true);
  expect(textOf(result)).toMatch(/a: .*expected number.*; b: /);
  await expect(call(server, 'add', [1])).rejects.toMatchObject({ code: -32602 });
  await expect(call(server, 'constructor')).rejects.toMatchObject({ code: -32602 });
  await expect(call(server, 7)).rejects.toMatchObject({ code: -32602 });
  await expect(send(server, 'ping')).rejects.toMatchObject({ code: -32601 });
});

test.each([
  [
    'throws',
    (error) => () => {
      throw error;
    },
  ],
  ['rejects', (error) => () => Promise.reject(error)],
])('a handler that %s fails the tool, unless with its own McpError', async (_how, failing) => {
  const server = newServer();
  server.registerTool('plain', {}, failing(new Error('disk full')));
  server.registerTool('relayed', {}, failing(new McpError(-32602, 'no', undefined, 'upstream')));
  server.registerTool('refusing', {}, failing(new McpError(ErrorCode.InvalidRequest, 'not you')));
  expect(await call(server, 'plain')).toMatchObject({ isError: true, content: [{ text: 'disk full' }] });
  expect(await call(server, 'relayed')).toMatchObject({ isError: true });
  await expect(call(server, 'refusing')).rejects.toMatchObject({ code: -32600 });
});

test('a frozen result, a thenable and a cyclic object all get an answer', async () => {
  const server = newServer();
  const cyclic = { self: {} };
  cyclic.self = cyclic;
  server.registerTool('frozen', {}, () => Object.freeze({ content: [{ type: 'text', text: 'ice' }] }));
  // biome-ignore lint/suspicious/noThenProperty: as query builders have
  server.registerTool('thenable', {}, () => ({ then: (resolve) => resolve('row') }));
  server.registerTool('cyclic', {}, () => cyclic);
  expect(textOf(await call(server, 'frozen'))).toBe('ice');
  expect(textOf(await call(server, 'thenable'))).toBe('row');
  expect(await call(server, 'cyclic')).toMatchObject({ isError: true });
});

test.each([
  [{ code: 5, message: 'from a library' }, 'from a library'],
  [{ status: 404, request: { token: 'hush' } }, '{ status: 404, request: [Object] }'],
  [new AggregateError([new Error('v6 refused'), new Error('v4 refused')]), 'v6 refused; v4 refused'],
  [new RangeError(), 'RangeError, with no message'],
  [undefined, 'The tool failed and gave no reason.'],
])('whatever is thrown is put into words (%#)', async (thrown, text) => {
  const server = newServer();
  server.registerTool('fail', {}, () => Promise.reject(thrown));
  expect(await call(server, 'fail')).toMatchObject({ isError: true, content: [{ text }] });
});

test.each([
  [{ rows: Promise.resolve([]) }, 'await it'],
  [new Response('body'), '.text()'],
  [Buffer.from('file'), 'bytes'],
  [() => 'source', 'a function'],
  [{ content: [{ type: 'text', text: undefined }] }, 'text is undefined'],
  [{ content: [{ type: 'image', data: Buffer.from('png'), mimeType: 'image/png' }] }, 'base64'],
])('a result that cannot be sent says why (%#)', async (returned, reason) => {
  const server = newServer();
  server.registerTool('odd', {}, () => returned);
  expect(await call(server, 'odd')).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining(reason) }],
  });
});

test('with an outputSchema, a field called content is data, and text alone is an error', async () => {
  const server = newServer();
  const outputSchema = { content: z.array(z.string()) };
  server.registerTool('empty', { outputSchema }, () => ({ content: [] }));
  server.registerTool('text', { outputSchema }, () => ({ content: [{ type: 'text', text: 'hi' }] }));
  expect((await call(server, 'empty')).structuredContent).toEqual({ content: [] });
  expect(textOf(await call(server, 'text'))).toContain('no structuredContent');
});

test("a prompt's arguments are read from text as their schema says", async () => {
  const server = newServer();
  const argsSchema = { id: z.string(), n: z.int(), brief: z.boolean(), tone: z.enum(['dry']).optional() };
  server.registerPrompt('p', { argsSchema }, (args) => JSON.stringify(args));
  const get = (n) => send(server, 'prompts/get', { name: 'p', arguments: { id: '7', n, brief: 'false', tone: '' } });
  expect((await get('5')).messages[0].content.text).toBe('{"id":"7","n":5,"brief":false}');
  await expect(get('five')).rejects.toThrow('n: Invalid input: expected number');
});

test('output is checked and stripped, but an error is left alone', async () => {
  const server = newServer();
  server.registerTool('echo', { inputSchema: { it: z.any() }, outputSchema: { n: z.number() } }, ({ it }) => it);
  const good = await call(server, 'echo', { it: { n: 1, password: 'secret' } });
  expect(good).toMatchObject({ content: [{ text: '{"n":1}' }] });
  expect(good.structuredContent).toEqual({ n: 1 });
  expect(textOf(await call(server, 'echo', { it: { n: 'x' } }))).toMatch(/does not fit its outputSchema: n: /);
  const failure = { isError: true, content: [{ type: 'text', text: 'the real reason' }] };
  expect(await call(server, 'echo', { it: failure })).toMatchObject(failure);
});

test.each([
  [{ inputSchema: { at: z.date() } }, /tool "t": Date/],
  [{ inputSchema: { a: { type: 'number' } } }, /must be whole/],
  [{ inputSchema: { type: { type: 'string' } } }, /must be whole/],
  [{ parameters: z.object({}) }, /called inputSchema, not parameters/],
  [{ inputSchema: z.string() }, /must describe an object/],
  [{ inputSchema: { n: z.number().meta({ 'x-mcp-header': 'N' }) } }, /x-mcp-header/],
])('a bad definition fails at registration (%#)', (config, message) => {
  expect(() => newServer().registerTool('t', config, () => 1)).toThrow(message);
});

test('a bad setting fails at once', () => {
  expect(() => newServer({ pageSize: 0 })).toThrow('pageSize');
  expect(() => newServer({ stateSecret: 'short' })).toThrow('stateSecret');
});

test('a registration can be disabled, changed and removed, and says so once', async () => {
  const server = newServer();
  const tool = server.registerTool('a', { description: 'first' }, () => 'one');
  server.registerTool('b', {}, () => 'b');
  const names = async () => (await send(server, 'tools/list')).tools.map(({ name }) => name);
  const { heard } = start(server, 'subscriptions/listen', { notifications: { toolsListChanged: true } });
  await expect.poll(() => heard.length).toBe(1);

  tool.disable();
  server.registerPrompt('unheard', {}, () => '');
  server.registerTool('c', {}, () => 'c');
  expect(await names()).toEqual(['b', 'c']);
  expect(heard.slice(1).map(({ method }) => method)).toEqual(['notifications/tools/list_changed']);
  await expect(call(server, 'a')).rejects.toThrow('no tool "a"');

  expect(() => tool.update({ name: 'b' })).toThrow('already registered');
  tool.update({ name: 'd', enabled: true, paramsSchema: { n: z.number() }, callback: ({ n }) => n * 2 });
  expect(textOf(await call(server, 'd', { n: 4 }))).toBe('8');
  expect((await send(server, 'tools/list')).tools.at(-1).description).toBe('first');
  tool.remove();
  tool.enable();
  expect(await names()).toEqual(['b', 'c']);
});

test('lists come in pages, each with its cache hint', async () => {
  const server = newServer({ pageSize: 2, cacheHints: { 'tools/list': { ttlMs: 5000, cacheScope: 'public' } } });
  for (const name of 'abcde') server.registerTool(name, {}, () => name);
  const first = await send(server, 'tools/list');
  expect(first).toMatchObject({ tools: [{ name: 'a' }, { name: 'b' }], ttlMs: 5000, cacheScope: 'public' });
  expect((await (await clientOf(server)).listTools()).tools).toHaveLength(5);
  await expect(send(server, 'tools/list', { cursor: '' })).rejects.toMatchObject({ code: -32602 });
  expect(await send(server, 'prompts/list')).toMatchObject({ prompts: [], ttlMs: 0, cacheScope: 'private' });
});

test('progress and logs go only to a caller who asked, and stop with the call', async () => {
  const server = newServer();
  let late;
  server.registerTool('work', {}, ({ progress, log }) => {
    for (const step of [1, 1, 2]) progress(step, 2);
    log('debug', 'detail');
    log('error', 'trouble');
    late = () => progress(3);
  });
  expect(start(server, 'tools/call', { name: 'work' }).heard).toEqual([]);
  const meta = { progressToken: 0, 'io.modelcontextprotocol/logLevel': 'info' };
  const { heard } = start(server, 'tools/call', { name: 'work' }, { meta });
  late();
  expect(heard.map(({ params }) => params.progress ?? params.data)).toEqual([1, 2, 'trouble']);
});

test('cancellation reaches the handler', async () => {
  const server = newServer();
  let signal;
  server.registerTool(
    'wait',
    {},
    (context) =>
      new Promise(() => {
        signal = context.signal;
      }),
  );
  const controller = new AbortController();
  const pending = (await clientOf(server)).callTool({ name: 'wait' }, { signal: controller.signal });
  await expect.poll(() => signal?.aborted).toBe(false);
  controller.abort();
  await expect(pending).rejects.toThrow();
  await expect.poll(() => signal.aborted).toBe(true);
});

test('middleware wraps requests in the order it was added', async () => {
  const server = newServer();
  server.registerTool('say', {}, () => 'core');
  for (const name of ['outer', 'inner']) {
    server.use(async (request, exchange, next) => {
      const result = await next(request, exchange);
      return { ...result, content: [{ type: 'text', text: `${name}(${textOf(result)})` }] };
    });
  }
  expect(textOf(await call(server, 'say'))).toBe('outer(inner(core))');
});

test("the official SDK's scopeChallenge keeps a handler from running", async () => {
  const server = newServer();
  const scopeChallenge = ({ authInfo }) => (authInfo?.clientId === 'ann' ? undefined : { scopes: ['write'] });
  server.registerTool('write', { scopeChallenge }, () => 'written');
  await expect(call(server, 'write')).rejects.toThrow('scopes write');
  expect(textOf(await send(server, 'tools/call', { name: 'write' }, { subject: 'ann' }))).toBe('written');
});
