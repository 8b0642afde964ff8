import { McpError } from 'tooldock/server';
import { expect, test } from 'vitest';
import { listen, openSession, rpc, startWorkshop, textOf, tool, until } from './wire.js';

/** A session with a service that gives `answer(request)` to everything but discovery. */
async function sessionWith(answer, sessionOptions = {}, options = {}) {
  const discovery = {
    resultType: 'complete',
    supportedVersions: ['2026-07-28'],
    capabilities: { tools: {}, extensions: { 'io.modelcontextprotocol/tasks': {}, 'x/ui': {} } },
    ttlMs: 0,
    cacheScope: 'public',
    vendor: 1,
    _meta: { 'io.modelcontextprotocol/serverInfo': { name: 'plain', version: '1' } },
  };
  const handle = async (request) => (request.method === 'server/discover' ? discovery : answer(request));
  return openSession((await listen({ handle }, options)).url, sessionOptions);
}
const resultOf = async (session, method, params = {}) => (await session.ask(method, params)).last.result;
const question = (params = { message: 'Sure?' }) => ({ method: 'elicitation/create', params });
const canElicit = { capabilities: { elicitation: {} } };

test.each([
  ['2024-11-05', '2024-11-05'],
  ['2025-03-26', '2025-03-26'],
  ['2025-06-18', '2025-06-18'],
  ['2025-11-25', '2025-11-25'],
  ['2030-01-01', '2025-11-25'],
])('initialize with %s settles on %s', async (version, protocolVersion) => {
  expect((await sessionWith(() => ({}), { version })).opened.last.result).toEqual({
    protocolVersion,
    capabilities: { tools: {}, extensions: { 'x/ui': {} } },
    serverInfo: { name: 'plain', version: '1' },
    vendor: 1,
  });
});

test('the service sees a 2026-07-28 request, with unknown fields and without tasks', async () => {
  const capabilities = { roots: {}, tasks: {}, extensions: { 'io.modelcontextprotocol/tasks': {} } };
  const session = await sessionWith(({ params }) => ({ params }), { capabilities });
  await session.ask('logging/setLevel', { level: 'error' });
  expect((await resultOf(session, 'x/custom', { extra: 1, _meta: { traceparent: 't' } })).params).toEqual({
    extra: 1,
    _meta: {
      traceparent: 't',
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': { roots: {} },
      'io.modelcontextprotocol/clientInfo': { name: 'tester', version: '1' },
      'io.modelcontextprotocol/logLevel': 'error',
    },
  });
  expect((await session.ask('logging/setLevel', { level: 'loud' })).last.error.code).toBe(-32602);
  expect((await session.ask('subscriptions/listen', {})).last.error.code).toBe(-32601);
});

test.each([
  ['2024-11-05', ['text', 'text', 'x-hologram']],
  ['2025-03-26', ['audio', 'text', 'x-hologram']],
  ['2025-06-18', ['audio', 'resource_link', 'x-hologram']],
])('%s gets the content that it knows', async (version, types) => {
  const content = [
    { type: 'audio', data: 'AAAA', mimeType: 'audio/wav' },
    { type: 'resource_link', uri: 'file:///a', name: 'a' },
    { type: 'x-hologram' },
  ];
  const messages = content.map((block) => ({ role: 'user', content: block }));
  const modern = Object.freeze({ resultType: 'complete', content, messages, vendor: 1, _meta: { own: 2 } });
  const session = await sessionWith(() => modern, { version });
  const called = await resultOf(session, 'tools/call');
  expect(called).toEqual({ content: expect.anything(), messages, vendor: 1, _meta: { own: 2 } });
  expect(called.content.map(({ type }) => type)).toEqual(types);
  expect(JSON.stringify(called.content[1])).toContain('file:///a');
  expect((await resultOf(session, 'prompts/get')).messages.map((message) => message.content.type)).toEqual(types);
});

test('structured output that is no object is wrapped, and so is its schema', async () => {
  const schemas = [{ type: 'object' }, { type: 'array' }, { anyOf: [{ type: 'object' }, { type: 'null' }] }];
  const answer = () => ({
    tools: schemas.map((outputSchema) => ({ outputSchema })),
    content: [],
    structuredContent: [1],
  });
  const session = await sessionWith(answer);
  expect((await resultOf(session, 'tools/call')).structuredContent).toEqual({ result: [1] });
  expect((await resultOf(session, 'tools/list')).tools).toEqual([
    { outputSchema: { type: 'object' } },
    { outputSchema: { type: 'object', properties: { result: { type: 'array' } }, required: ['result'] } },
    {},
  ]);
  const older = await sessionWith(answer, { version: '2025-03-26' });
  expect((await resultOf(older, 'tools/call')).content).toEqual([{ type: 'text', text: '[1]' }]);
});

test('errors get their older codes', async () => {
  const session = await sessionWith(({ params }) => Promise.reject(new McpError(params.code, 'No', { a: 1 })));
  const errorOf = async (method, params) => (await session.ask(method, params)).last.error;
  expect(await errorOf('resources/read', { uri: 'x:', code: -32602 })).toEqual({
    code: -32002,
    message: 'No',
    data: { a: 1 },
  });
  expect((await errorOf('tools/call', { code: -32602 })).code).toBe(-32602);
  expect((await errorOf('tools/call', { code: -32021 })).code).toBe(-32600);
});

test('logs follow the level that was set', async () => {
  const session = await openSession((await startWorkshop()).url);
  const levels = async () =>
    (await session.ask('tools/call', tool('log'))).messages.flatMap((m) => m.params?.level ?? []);
  expect(await levels()).toEqual(['info', 'error']);
  await session.ask('logging/setLevel', { level: 'debug' });
  expect(await levels()).toEqual(['debug', 'info', 'error']);
});

test('questions become requests, and the service is called again with answers and state', async () => {
  const visit = question({ mode: 'url', message: 'Pay', url: 'https://pay.example' });
  const answer = ({ params }) =>
    params.requestState
      ? { content: [{ type: 'text', text: `${params.requestState} ${params.inputResponses.pay.action}` }] }
      : { resultType: 'input_required', inputRequests: { pay: visit }, requestState: 'state' };
  const session = await sessionWith(answer, canElicit);
  const call = await session.post(rpc(1, 'tools/call'));
  const asked = await until(() => call.messages[0]);
  expect(asked.params).toEqual({
    ...visit.params,
    elicitationId: expect.any(String),
    _meta: { 'tooldock/inputKey': 'pay' },
  });
  await session.post({ jsonrpc: '2.0', id: asked.id, result: { action: 'accept' } });
  expect(textOf((await call.done).last)).toBe('state accept');
});

test('a question that cannot be put, is refused, is ignored or is cancelled ends its call', async () => {
  const ask = () => ({ resultType: 'input_required', inputRequests: { a: question(), b: question() } });
  expect((await (await sessionWith(ask)).ask('tools/call')).last.error.message).toContain('elicitation');
  const ignored = await (await sessionWith(ask, canElicit, { inputTimeout: 10 })).ask('tools/call');
  expect(ignored.last.error.message).toContain('inputTimeout');

  const session = await sessionWith(ask, canElicit);
  const withdrawn = (call) => call.messages.flatMap(({ params }) => params?.requestId ?? []);
  const refused = await session.post(rpc(1, 'tools/call'));
  const { id: second } = await until(() => refused.messages[1]);
  await session.post({ jsonrpc: '2.0', id: refused.messages[0].id, error: { code: -1, message: 'Not now' } });
  expect((await refused.done).last.error.message).toContain('Not now');
  expect(withdrawn(refused)).toEqual([second]);

  const cancelled = await session.post(rpc(2, 'tools/call'));
  await session.post(rpc(undefined, 'notifications/cancelled', { requestId: 2 }));
  expect(withdrawn(await cancelled.done)).toEqual(cancelled.messages.slice(0, 2).map(({ id }) => id));
});

test('rounds are limited', async () => {
  const session = await sessionWith(
    () => ({ resultType: 'input_required', requestState: 's' }),
    {},
    { maxInputRounds: 2 },
  );
  expect((await session.ask('tools/call')).last.error.message).toContain('maxInputRounds');
});
