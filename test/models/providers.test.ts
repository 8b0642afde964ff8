// What every provider must do, against aimock (someone else's reading of each API) and against the strict mock.
import { inspect } from 'node:util';
import { LLMock } from '@copilotkit/aimock';
import { resolveModel } from 'tooldock';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MOCK_KEY, mockProviders, mockSettings } from '../support/strict-model.js';
import { answered, mocked, PNG, result, run, tool, user } from './helpers.js';

async function onAimock(provider, replies) {
  const server = new LLMock({ port: 0, host: '127.0.0.1', chunkSize: 5 });
  const queue = replies.map((reply) => (typeof reply === 'string' ? { text: reply } : reply));
  server.addFixture({
    match: { predicate: () => true },
    response() {
      const { text, reasoning, calls, status, error } = queue.shift();
      const toolCalls = calls?.map((call) => ({ name: call.name, arguments: JSON.stringify(call.arguments ?? {}) }));
      return status ? { status, error: { message: error } } : toolCalls ? { toolCalls } : { content: text, reasoning };
    },
  });
  await server.start();
  onTestFinished(() => server.stop());
  const { model, options } = mockSettings(provider, server.url, provider === 'gemini' ? '/v1beta' : '/v1');
  return { model: await resolveModel(model, options) };
}

const crm = [tool('get_customer', { name: { type: 'string' } }), tool('delete_customer', { name: { type: 'string' } })];
const threeCalls = [
  { name: 'delete_customer', arguments: { name: '小龙' } },
  { name: 'get_customer', arguments: { name: '张三' } },
  { name: 'get_customer', arguments: { name: '李四' } },
];

describe.each(mockProviders)('%s', (provider) => {
  describe.each([
    ['aimock', onAimock],
    ['the strict mock', mocked],
  ])('on %s', (_name, start) => {
    test('streams text in pieces', async () => {
      const text = '你好！The weather in Hawaii is sunny.';
      const { model } = await start(provider, [text]);
      const reply = await run(model, { system: 'Be brief.' });
      expect(reply).toMatchObject({
        type: 'finish',
        reason: 'stop',
        message: { role: 'assistant', text, toolCalls: [] },
      });
      expect(reply.of('text').length).toBeGreaterThan(1);
      expect(reply.joined('text')).toBe(text);
    });

    test('makes three calls in one round, then one that depends on them, then answers', async () => {
      const next = [{ name: 'get_customer', arguments: { name: 'Bob' } }];
      const { model } = await start(provider, [{ calls: threeCalls }, { calls: next }, 'Done']);
      const messages = [user('删除客户小龙，查询张三，李四的电话号码')];
      for (const calls of [threeCalls, next]) {
        const { message, reason } = await run(model, { messages, tools: crm });
        expect(reason).toBe('tool-calls');
        expect(message.toolCalls).toEqual(calls.map((call) => ({ ...call, id: expect.stringMatching(/./) })));
        messages.push(...answered(message));
      }
      expect(new Set(messages.flatMap((message) => message.callId ?? [])).size).toBe(4);
      expect((await run(model, { messages, tools: crm })).message.text).toBe('Done');
    });

    test('calls a tool that takes no arguments', async () => {
      const { model } = await start(provider, [{ calls: [{ name: 'now' }] }]);
      const { message } = await run(model, { tools: [{ name: 'now', inputSchema: {} }] });
      expect(message.toolCalls).toEqual([{ id: expect.any(String), name: 'now', arguments: {} }]);
    });

    test('keeps reasoning apart from the answer', async () => {
      const { model } = await start(provider, [{ reasoning: 'First, add them up.', text: 'Three.' }]);
      const reply = await run(model);
      expect(reply.message).toMatchObject({ reasoning: 'First, add them up.', text: 'Three.' });
      expect(reply.joined('reasoning')).toBe('First, add them up.');
    });

    test('tries again after a server error, but not after a refused key', async () => {
      const { model } = await start(provider, [{ status: 503, error: 'Busy' }, 'Hello', { status: 401, error: 'No' }]);
      const reply = await run(model);
      expect(reply.of('retry')).toMatchObject([{ attempt: 1, reason: expect.stringContaining('Busy') }]);
      expect(reply.message.text).toBe('Hello');
      await expect(run(model)).rejects.toMatchObject({ name: 'ModelError', kind: 'auth', status: 401 });
    });
  });

  test('gives reasoning back as the provider requires, also after the history was saved and the tools changed', async () => {
    const think = (reasoning, name) => ({ reasoning, calls: [{ name }, { name }] });
    const script = [
      think('One', 'a'),
      { calls: [{ name: 'a' }] },
      { reasoning: 'Three', text: 'Done' },
      think('Four', 'b'),
      'Again',
    ];
    const { model, mock } = await mocked(provider, script);
    let messages = [user('Go')];
    for (const tools of [[tool('a')], [tool('a')], [tool('a')], [tool('b')], [tool('b')]]) {
      const { message } = await run(model, { messages, tools, system: `You have ${tools[0].name}.` });
      messages = JSON.parse(JSON.stringify([...messages, ...answered(message)]));
      if (message.text) messages.push(user('More'));
    }
    expect(mock.refusals).toEqual([]);
    expect(mock.requests.map((request) => request.round)).toEqual([1, 2, 3, 1, 2]);
    expect(mock.requests[4].system).toBe('You have b.');
    expect(JSON.stringify(messages)).not.toMatch(
      /providerOptions|providerMetadata|reasoningEncryptedContent|thoughtSignature/,
    );
  });

  test('reports token use', async () => {
    const { model } = await mocked(provider, [{ text: 'Hi', usage: { input: 120, output: 7, cached: 100 } }]);
    expect((await run(model)).usage).toEqual({ inputTokens: 120, outputTokens: 7, cachedTokens: 100 });
  });

  test.each(['length', 'refusal'])('reports an answer that ends in %s', async (finish) => {
    const { model } = await mocked(provider, [{ text: 'Well', finish }]);
    expect(await run(model)).toMatchObject({ reason: finish, message: { text: 'Well' } });
  });

  test('runs no call of an answer that was refused', async () => {
    const { model } = await mocked(provider, [{ calls: threeCalls, finish: 'refusal' }]);
    expect(await run(model, { tools: crm })).toMatchObject({ reason: 'refusal', message: { toolCalls: [] } });
  });

  test.each([{ cut: 'end' }, { cut: 'reset' }, { error: 'Overloaded' }])(
    'finishes no answer that fails by %o',
    async (fault) => {
      const { model } = await mocked(provider, () => ({ text: 'Deleting', calls: threeCalls, ...fault }), {
        env: { TOOLDOCK_MODEL_RETRIES: '0' },
      });
      await expect(run(model, { tools: crm })).rejects.toMatchObject({
        kind: fault.cut ? 'bad-stream' : 'unavailable',
        message: expect.stringMatching(new RegExp(`${fault.error ?? 'broke off'}.*TOOLDOCK_MODEL_RETRIES`)),
      });
    },
  );

  // Gemini parses calls itself, and ends the answer with an error instead.
  test.skipIf(provider === 'gemini')('marks broken arguments, and replays them as an object', async () => {
    const calls = ['{"name":"张', '[1]', ''].map((json) => ({ name: 'get_customer', arguments: json }));
    const { model, mock } = await mocked(provider, [{ calls, finish: 'length' }, 'Sorry']);
    const { message } = await run(model, { tools: crm });
    expect(message.toolCalls.map((call) => [call.arguments, call.problem])).toEqual([
      [{}, expect.stringContaining('not valid JSON')],
      [{}, expect.stringContaining('not a JSON object')],
      [{}, expect.stringContaining('cut off')],
    ]);
    await run(model, { tools: crm, messages: [user('Hi'), ...answered(message)] });
    expect(mock.refusals).toEqual([]);
  });

  test('never rounds a big integer', async () => {
    const id = 1234567890123456789n;
    const tools = [tool('get', { id: { type: 'integer', maximum: 2n ** 63n - 1n } })];
    const call = { id: 'earlier', name: 'get', arguments: { id, ids: [-id], text: `"${id}"` } };
    const { model, mock } = await mocked(provider, [{ calls: [{ name: 'get', arguments: call.arguments }] }]);
    const messages = [user('Hi'), ...answered({ role: 'assistant', text: '', toolCalls: [call] })];
    const [made] = (await run(model, { tools, messages })).message.toolCalls;
    const [request] = mock.requests;
    expect(request.tools[0].schema.properties.id).toMatchObject(
      provider === 'ollama' ? { description: 'maximum: 9223372036854775807' } : { maximum: 2n ** 63n - 1n },
    );
    if (provider === 'gemini') {
      expect(request.messages[1].calls[0].arguments).toMatchObject({ id: `${id}`, ids: [`${-id}`] });
      expect([made.arguments, made.problem]).toEqual([{}, expect.stringContaining('in a string')]);
    } else {
      expect(request.messages[1].calls[0].arguments).toEqual(call.arguments);
      expect(made.arguments).toEqual(call.arguments);
    }
  });

  test('sends images as images, also from failed calls', async () => {
    const { model, mock } = await mocked(provider, ['A dot']);
    const image = { type: 'image', data: PNG, mimeType: 'image/png' };
    const toolCalls = ['one', 'two', 'three'].map((id) => ({ id, name: 'shot', arguments: {} }));
    const messages = [
      { role: 'user', content: [{ type: 'text', text: 'Like this' }, image] },
      { role: 'assistant', text: '', toolCalls },
      result(toolCalls[0], [image]),
      result(toolCalls[1], [{ type: 'text', text: 'Crashed' }, image], true),
      result(toolCalls[2], [{ ...image, mimeType: 'image/svg+xml' }]),
    ];
    await run(model, { messages, tools: [tool('shot')] });
    const [request] = mock.requests;
    expect(request.messages.flatMap((message) => message.images)).toEqual([PNG, PNG, PNG]);
    expect(request.messages.map((message) => message.text).join()).not.toContain(PNG);
    expect(request.results.map(({ text }) => text)).toEqual([
      expect.stringContaining('image'),
      expect.stringMatching(/^Error: Crashed/),
      expect.stringContaining('image/svg+xml'),
    ]);
  });

  test('mends a history with empty messages and half an emoji', async () => {
    const { model, mock } = await mocked(provider, ['Fine']);
    const call = { id: 'c', name: 'gone tool', arguments: { text: '\ud83d' } };
    const messages = [
      { role: 'assistant', text: 'Welcome', toolCalls: [] },
      user(' '),
      { role: 'assistant', text: '', reasoning: 'Hm', toolCalls: [] },
      user('C:\\ud83d \ud83d'),
      { role: 'assistant', text: 'Let me see', toolCalls: [] },
      { role: 'assistant', text: '\n', toolCalls: [call] },
      result(call, []),
    ];
    await run(model, { messages, system: '\udc00', tools: [{ ...tool('a', { b: { description: '\ud83d' } }) }] });
    expect(mock.requests[0].question).toBe('C:\\ud83d \ufffd');
  });

  test('says when the conversation no longer fits', async () => {
    const { model } = await mocked(provider, () => 'Fits', { contextWindow: 500 });
    expect((await run(model)).message.text).toBe('Fits');
    await expect(run(model, { messages: [user('word '.repeat(1000))] })).rejects.toMatchObject({ kind: 'overflow' });
  });

  test('never shows the key', async () => {
    const { model } = await mocked(provider, [{ status: 401, error: `Bad key ${MOCK_KEY}, or sk-mo****cdef` }]);
    const error = await run(model).catch((thrown) => thrown);
    expect(error.message).toMatch(provider === 'ollama' ? /OLLAMA_/ : /Check \w+_API_KEY/);
    expect(inspect(error, { depth: null })).not.toMatch(/sk-mo|cdef/);
  });

  test.each(['abort', 'break'])('hangs up on %s', async (how) => {
    const { model, mock } = await mocked(provider, [{ text: 'A long answer', cut: 'hang' }]);
    const controller = new AbortController();
    const read = async () => {
      for await (const _ of model.stream({ messages: [user('Hi')], tools: [], signal: controller.signal })) {
        if (how === 'break') return 'left';
        controller.abort();
      }
    };
    expect(await read().catch((error) => error.name)).toBe(how === 'break' ? 'left' : 'AbortError');
    await mock.requests[0].closed;
  });

  test('refuses an answer past the size limit', async () => {
    const { model } = await mocked(provider, ['x'.repeat(5000)], { env: { TOOLDOCK_MODEL_MAX_BYTES: '2000' } });
    await expect(run(model)).rejects.toThrow(/larger than 2000 bytes.*TOOLDOCK_MODEL_MAX_BYTES/);
  });

  test('passes a temperature on, or says that the model takes none', async () => {
    const { model, mock } = await mocked(provider, ['Hi']);
    const reply = await run(model, { temperature: 0.25, maxTokens: 77 });
    const body = JSON.stringify(mock.requests[0].body);
    const takesNone = provider === 'openai' || provider === 'anthropic';
    expect(body.includes('"temperature":0.25')).toBe(!takesNone);
    expect(reply.of('warning')).toHaveLength(takesNone ? 1 : 0);
    expect(body).toMatch(/tokens":77/i);
  });
});

test('one conversation passes through every provider, twice', async () => {
  const script = ({ round }) =>
    round < 3
      ? { reasoning: 'Hm', calls: [{ name: '查订单' }, { name: '查订单' }] }
      : { reasoning: 'So', text: 'Done' };
  const all = await Promise.all(mockProviders.map((provider) => mocked(provider, script)));
  const odd = { id: `functions.old tool:0|${'x'.repeat(90)}`, name: 'old tool', arguments: {} };
  const messages = [user('Hi'), ...answered({ role: 'assistant', text: '', reasoning: 'Old', toolCalls: [odd] })];
  for (const { model } of [...all, ...all]) {
    const { message } = await run(model, { messages, tools: [tool('查订单')] });
    messages.push(...answered(message));
    if (message.text) messages.push(user('Again'));
  }
  expect(all.flatMap(({ mock }) => mock.refusals)).toEqual([]);
  expect(all.map(({ mock }) => mock.requests.length)).toEqual(mockProviders.map(() => 2));
});
