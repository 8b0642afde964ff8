import { resolveModel } from 'tooldock';
import { expect, test } from 'vitest';
import { mocked, PNG, run, tool, user } from './helpers.js';

const body = (status, error, headers = {}) => ({
  status,
  raw: [typeof error === 'string' ? error : JSON.stringify({ error })],
  headers: { 'content-type': 'text/plain', 'retry-after-ms': '0', ...headers },
});
const ONE_RETRY = { env: { TOOLDOCK_MODEL_RETRIES: '1' } };

test.each([
  ['deepseek', body(402, { message: 'Insufficient Balance' }), 'quota', 1, /Add credit/],
  ['deepseek', body(422, { message: 'Invalid parameters' }), 'bad-request', 1, /Invalid parameters/],
  ['deepseek', body(429, { message: 'Slow down' }), 'rate-limit', 2, /Gave up after 2 attempts/],
  [
    'deepseek',
    body(502, '<html><title>502 Bad Gateway</title><body>nginx'),
    'unavailable',
    2,
    /502: 502 Bad Gateway\. Try/,
  ],
  ['qwen', body(429, { code: 'insufficient_quota', message: 'Allocated quota exceeded' }), 'rate-limit', 2, /Qwen/],
  ['qwen', body(400, { code: 'Arrearage', message: 'Access denied' }), 'quota', 1, /Add credit/],
  ['qwen', body(401, { message: 'Incorrect API key' }), 'auth', 1, /own region/],
  ['openai', body(429, { code: 'insufficient_quota', message: 'You exceeded your quota' }), 'quota', 1, /Add credit/],
  [
    'openai',
    body(429, { message: 'Rate limit reached; it exceeds the context window of your tier' }),
    'rate-limit',
    2,
    /Rate/,
  ],
  ['openai', body(500, { message: 'Final' }, { 'x-should-retry': 'false' }), 'unavailable', 1, /Final/],
  ['anthropic', body(529, { type: 'overloaded_error', message: 'Overloaded' }), 'unavailable', 2, /Overloaded/],
  [
    'anthropic',
    body(413, { type: 'request_too_large', message: 'Too large' }),
    'overflow',
    1,
    /too long for the model/,
  ],
  ['gemini', body(400, { message: 'API key not valid.' }), 'auth', 1, /Check GEMINI_API_KEY/],
  ['gemini', body(429, { message: 'Quota', details: [{ quotaId: 'RequestsPerDayPerProject' }] }), 'quota', 1, /quota/],
  [
    'ollama',
    body(404, { message: 'model "qwen3:8b" not found, try pulling it first' }),
    'bad-request',
    1,
    /ollama pull qwen3:8b/,
  ],
  ['ollama', body(400, { message: 'gemma does not support tools' }), 'bad-request', 1, /can call tools/],
  [
    'compatible',
    body(500, { type: 'exceed_context_size_error', message: 'Too long' }),
    'overflow',
    1,
    /too long for the model/,
  ],
  ['compatible', body(404, ''), 'bad-request', 1, /--base-url.*\/v1/],
  ['compatible', body(400, { message: 'Bad\u001b[2J\nthing' }), 'bad-request', 1, /Bad \[2J thing/],
  ['compatible', body(429, 'Later', { 'retry-after-ms': '3600000' }), 'rate-limit', 1, /in 3600 s/],
])(
  '%s: failure %# is of the right kind, and retried only if it may pass',
  async (provider, reply, kind, tries, message) => {
    const { model, mock } = await mocked(provider, () => reply, ONE_RETRY);
    await expect(run(model)).rejects.toMatchObject({
      kind,
      status: reply.status,
      message: expect.stringMatching(message),
    });
    expect(mock.requests).toHaveLength(tries);
  },
);

test.each([
  ['deepseek', { status: 429, headers: { 'retry-after': '7' } }, 7000],
  ['gemini', { status: 429, raw: ['{"error":{"message":"Wait","details":[{"retryDelay": "2.5s"}]}}'] }, 2500],
])('%s waits as long as it is told, and an abort ends the wait', async (provider, reply, delay) => {
  const { model, mock } = await mocked(provider, () => reply);
  const controller = new AbortController();
  const events = model.stream({ messages: [user('Hi')], tools: [], signal: controller.signal })[Symbol.asyncIterator]();
  expect((await events.next()).value).toMatchObject({ type: 'retry', attempt: 1, delay });
  const waiting = events.next();
  controller.abort(new Error('Enough'));
  await expect(waiting).rejects.toThrow('Enough');
  expect(mock.requests).toHaveLength(1);
});

test('a broken answer is thrown away and asked for again', async () => {
  const { model } = await mocked('deepseek', [{ text: 'Half', calls: [{ name: 'a' }], cut: 'reset' }, 'Whole']);
  const reply = await run(model, { tools: [tool('a')] });
  expect(reply.of('retry')).toHaveLength(1);
  expect(reply.message).toEqual({ role: 'assistant', text: 'Whole', toolCalls: [] });
});

test.each(['deepseek', 'anthropic'])('%s gives up on silence, and names the setting', async (provider) => {
  const { model } = await mocked(provider, [{ text: 'Hm', cut: 'hang' }], { env: { TOOLDOCK_MODEL_TIMEOUT: '1' } });
  await expect(run(model)).rejects.toThrow(/sent nothing for 1 s.*TOOLDOCK_MODEL_TIMEOUT/);
});

test.each([
  ['ollama', /ollama serve/],
  ['gemini', /server is running.*GEMINI_API_BASE_URL/],
])('%s says what to do when nothing listens', async (provider, message) => {
  const { model, mock } = await mocked(provider, []);
  await mock.close();
  await expect(run(model)).rejects.toMatchObject({ kind: 'unavailable', message: expect.stringMatching(message) });
});

test('a retired model is explained', async () => {
  const { model } = await mocked('deepseek', [], { model: 'deepseek/deepseek-chat' });
  await expect(run(model)).rejects.toThrow('deepseek-chat has been retired. Use --model deepseek/deepseek-flash');
});

test.each([
  ['anthropic', 'tools.1.custom.input_schema: JSON schema is invalid'],
  ['gemini', 'GenerateContentRequest.tools[0].function_declarations[1].parameters: bad'],
  ['deepseek', "Invalid 'tools[1].function.name'"],
  ['openai', "Invalid schema for function 'ALIAS': bad"],
])('%s: an error about a tool names the real one', async (provider, error) => {
  const { model } = await mocked(provider, ({ tools }) => ({
    status: 400,
    error: error.replace('ALIAS', tools[1].name),
  }));
  const tools = [{ name: 'dropped', inputSchema: { type: 'string' } }, tool('fine'), tool('shop__查订单')];
  await expect(run(model, { tools })).rejects.toThrow('about the tool "shop__查订单"');
});

test('what an endpoint refuses and a request can do without is left out from then on', async () => {
  const { model, mock } = await mocked('compatible', (request) => {
    const field = ['stream_options', 'parallel_tool_calls', 'max_tokens'].find((name) => name in request.body);
    if (!field) return 'Hi';
    return {
      status: 400,
      error: field === 'max_tokens' ? "Use 'max_completion_tokens' instead" : `Extra field: ${field}`,
    };
  });
  const request = { tools: [tool('a')], maxTokens: 9 };
  expect((await run(model, request)).message.text).toBe('Hi');
  await run(model, request);
  expect(mock.requests).toHaveLength(5);
  expect(mock.requests[4].body.max_completion_tokens).toBe(9);
});

test('OpenAI is asked without reasoning summaries if the account may not have them', async () => {
  const error = 'Your organization must be verified to generate reasoning summaries.';
  const { model } = await mocked('openai', (request) =>
    request.body.reasoning?.summary ? { status: 400, error } : 'Hi',
  );
  expect((await run(model)).message.text).toBe('Hi');
});

test.each([
  ['deepseek/deepseek-v4-pro', 0],
  ['deepseek/text-only', 1],
])('%s is told that there was an image', async (spec, refusals) => {
  const { model, mock } = await mocked('deepseek', ['Cannot see it'], { model: spec });
  const reply = await run(model, {
    messages: [{ role: 'user', content: [{ type: 'image', data: PNG, mimeType: 'image/png' }] }],
  });
  expect(mock.requests[0].question).toMatch(/image.*cannot be shown/);
  expect([mock.refusals.length, reply.of('warning').length]).toEqual([refusals, refusals]);
});

test('OPENAI_BASE_URL may point at a service that has only Chat Completions', async () => {
  const { mock } = await mocked('compatible', ['One', 'Two']);
  const model = await resolveModel('openai/any', {
    env: { OPENAI_API_KEY: mock.env.TOOLDOCK_API_KEY, OPENAI_BASE_URL: mock.url },
  });
  expect([(await run(model)).message.text, (await run(model)).message.text]).toEqual(['One', 'Two']);
  expect(mock.refusals).toEqual(['No route for /v1/responses']);
});

test('Ollama tells its window, and a tight one is pointed out once', async () => {
  const { model } = await mocked('ollama', () => 'Hi', { contextWindow: 4096 });
  expect((await run(model)).of('warning')).toEqual([]);
  expect(model.contextWindow).toBe(4096);
  const messages = [user('汉'.repeat(7000))];
  expect((await run(model, { messages })).of('warning')).toMatchObject([
    { message: expect.stringContaining('OLLAMA_CONTEXT_LENGTH') },
  ]);
  expect((await run(model, { messages })).of('warning')).toEqual([]);
  await expect(run(model, { messages: [...messages, ...messages] })).rejects.toThrow(
    /4096 tokens.*OLLAMA_CONTEXT_LENGTH/,
  );
});

test('Anthropic is asked to cache the prompt', async () => {
  const { model, mock } = await mocked('anthropic', ['Hi']);
  await run(model, { system: 'Be brief.' });
  const mark = { cache_control: { type: 'ephemeral' } };
  expect(mock.requests[0].body).toMatchObject({ ...mark, system: [mark] });
});

test.each(['compatible', 'anthropic'])('%s: one closed connection is opened again without a word', async (provider) => {
  const hangUp = { hangUp: true };
  const { model } = await mocked(provider, [hangUp, 'Hi', hangUp, hangUp], { env: { TOOLDOCK_MODEL_RETRIES: '0' } });
  const reply = await run(model);
  expect([reply.message.text, reply.of('retry')]).toEqual(['Hi', []]);
  await expect(run(model)).rejects.toThrow(/Could not reach/);
});

test('llama.cpp, which answers 500 to an image, is asked again without it', async () => {
  const refusal = body(500, { code: 500, message: 'image input is not supported' });
  const { model } = await mocked('compatible', ({ messages }) => (messages[0].images[0] ? refusal : 'Hi'), ONE_RETRY);
  const messages = [{ role: 'user', content: [{ type: 'image', data: PNG, mimeType: 'image/png' }] }];
  expect((await run(model, { messages })).of('warning')).toMatchObject([
    { message: expect.stringContaining('images') },
  ]);
});

test('a retry gives the reason without the advice, which only the last error has', async () => {
  const busy = body(503, { message: 'Busy' });
  const { model } = await mocked('deepseek', () => busy, ONE_RETRY);
  const events = model.stream({ messages: [user('Hi')], tools: [] });
  expect((await events.next()).value).toMatchObject({ type: 'retry', reason: 'DeepSeek answered 503: Busy.' });
  await expect(events.next()).rejects.toThrow('Busy. Try again in a while');
});

test.each([
  ['qwen', { code: 'data_inspection_failed', message: 'Input data may contain inappropriate content.' }],
  ['deepseek', { message: 'Content Exists Risk' }],
])('%s: a conversation that a content filter refuses is said to be at an end', async (provider, error) => {
  const { model } = await mocked(provider, () => body(400, error));
  await expect(run(model)).rejects.toThrow('refuse this conversation again');
});

test('a refusal that gives no cause is tried once without images, if there are any', async () => {
  const refusal = body(400, { message: 'The provided messages input is invalid' });
  const { model, mock } = await mocked('qwen', [refusal, refusal, 'Text only']);
  await expect(run(model)).rejects.toThrow('input is invalid');
  const content = [{ type: 'image', data: PNG, mimeType: 'image/png' }];
  const { message } = await run(model, { messages: [{ role: 'user', content }] });
  expect(message.text).toBe('Text only');
  expect(mock.requests[2].messages[0].text).toContain('cannot be shown');
});
