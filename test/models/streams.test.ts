// The ways in which Chat Completions servers really stream.
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringifyJson } from '../../src/platform/json.js';
import { MOCK_KEY } from '../support/strict-model.js';
import { answered, mocked, run, tool, user } from './helpers.js';

const NO_RETRIES = { env: { TOOLDOCK_MODEL_RETRIES: '0' } };
const DONE = 'data: [DONE]\n\n';
const data = (value) => `data: ${stringifyJson(value)}\n\n`;
const delta = (fields, reason = null) => data({ choices: [{ index: 0, delta: fields, finish_reason: reason }] });
const piece = (index, id, name, json) => delta({ tool_calls: [{ index, id, function: { name, arguments: json } }] });
const finish = (reason = 'tool_calls') => [delta({}, reason), DONE];
const tools = [tool('a'), tool('b')];
const _ = undefined;

async function read(raw, fields = {}) {
  const { model } = await mocked('compatible', () => ({ raw, ...fields }), NO_RETRIES);
  return run(model, { tools });
}

const made = (reply) => reply.message.toolCalls.map((call) => [call.name, call.problem ?? call.arguments]);
const twoCalls = [
  ['a', { x: 1 }],
  ['b', { y: 2 }],
];

const sharedWithTheSdk = {
  'interleaved calls': [
    piece(0, 'i', 'a', ''),
    ': keep-alive\n\n',
    piece(1, 'j', 'b', '{"y"'),
    piece(0, _, _, '{"x":1}'),
    piece(1, _, _, ':2}'),
  ],
  'empty ids and null names': [
    piece(0, 'i', 'a', '{"x"'),
    piece(0, '', null, ':1}'),
    piece(0, '', null, null),
    piece(1, 'j', 'b', '{"y":2}'),
  ],
  'no index': [piece(_, 'i', 'a', '{"x"'), piece(_, _, _, ':1}'), piece(_, 'j', 'b', '{"y":2}')],
  'a shared index': [piece(0, 'i', 'a', '{"x":1}'), piece(0, 'j', 'b', '{"y":2}')],
  'no ids': [piece(0, _, 'a', '{"x":1}'), piece(1, _, 'b', '{"y":2}')],
  'indexes that start at one': [piece(1, 'i', 'a', '{"x":1}'), piece(2, 'j', 'b', '{"y":2}')],
};
const rarer = {
  'a shared index and pieces': [piece(0, 'i', 'a', '{"x":1}'), piece(0, 'j', 'b', '{"y"'), piece(0, _, _, ':2}')],
  'neither index nor id': [piece(_, _, 'a', '{"x":1}'), piece(_, _, 'b', '{"y":2}')],
  'one id for all calls': [piece(0, 'i', 'a', '{"x":1}'), piece(1, 'i', 'b', '{"y":2}')],
  'a new id on every piece': [piece(0, 'i', 'a', '{"x"'), piece(0, 'j', _, ':1}'), piece(1, 'k', 'b', '{"y":2}')],
  'the name after the id': [piece(0, 'i', _, _), piece(0, _, 'a', '{"x":1}'), piece(1, 'j', 'b', '{"y":2}')],
  'an opening {}': [piece(0, 'i', 'a', '{}'), piece(0, _, _, '{"x":1}'), piece(1, 'j', 'b', '{"y":2}')],
  'a call sent again whole': [
    piece(0, 'i', 'a', '{"x":1}'),
    piece(1, 'j', 'b', '{"y":2}'),
    piece(0, 'i', 'a', '{"x":1}'),
  ],
  'arguments as an object, or encoded twice': [piece(0, 'i', 'a', { x: 1 }), piece(1, 'j', 'b', '"{\\"y\\":2}"')],
};

describe('finds the calls', () => {
  test.each(Object.entries({ ...sharedWithTheSdk, ...rarer }))('with %s', async (_name, chunks) => {
    const reply = await read([...chunks, ...finish('stop')]);
    expect(made(reply)).toEqual(twoCalls);
    expect(reply.reason).toBe('tool-calls');
    expect(new Set(reply.message.toolCalls.map((call) => call.id || expect.unreachable())).size).toBe(2);
  });

  test.each(Object.entries(sharedWithTheSdk))('as the AI SDK does, with %s', async (_name, chunks) => {
    const { model, mock } = await mocked('compatible', () => ({ raw: [...chunks, ...finish()] }));
    const sdk = createOpenAICompatible({ name: 'second', baseURL: mock.url, apiKey: MOCK_KEY })('model');
    const theirs = [];
    for await (const part of (await sdk.doStream({ prompt: [user('Hi')] })).stream) {
      if (part.type === 'tool-call') theirs.push([part.toolName, JSON.parse(part.input)]);
    }
    expect(made(await run(model, { tools }))).toEqual(theirs);
  });

  test('in any stream, however it is labelled and wherever its bytes are split', async () => {
    let raw;
    const { model } = await mocked('compatible', () => ({ raw }), NO_RETRIES);
    const text = fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', '中', '😀', ' ', 'x', '\n'), maxLength: 8 });
    const call = fc.tuple(
      fc.constantFrom('a', 'b'),
      fc.record(
        { text, n: fc.bigInt({ min: 2n ** 54n, max: 2n ** 70n }), inner: fc.constant({}) },
        { noNullPrototype: true },
      ),
    );
    const style = fc.record({
      index: fc.constantFrom('own', 'shared', 'none'),
      id: fc.constantFrom('first', 'every', 'none'),
      nameAgain: fc.boolean(),
      emptyOpening: fc.boolean(),
      crlf: fc.boolean(),
      characters: fc.integer({ min: 1, max: 70 }),
      bytes: fc.integer({ min: 40, max: 900 }),
    });
    const property = fc.asyncProperty(text, fc.array(call, { maxLength: 4 }), style, async (said, calls, how) => {
      const chunks = [...said].map((content) => delta({ content }));
      for (const [at, [name, values]] of calls.entries()) {
        const parts = stringifyJson(values).match(new RegExp(`.{1,${how.characters}}`, 'gsu'));
        for (const [place, json] of [...(how.emptyOpening ? [''] : []), ...parts].entries()) {
          const id = how.id === 'every' || (how.id === 'first' && place === 0) ? `id${at}` : '';
          chunks.push(piece({ own: at, shared: 0 }[how.index], id, place === 0 || how.nameAgain ? name : null, json));
        }
      }
      const bytes = Buffer.from([...chunks, ...finish()].join('').replaceAll('\n', how.crlf ? '\r\n' : '\n'));
      raw = Array.from({ length: Math.ceil(bytes.length / how.bytes) }, (_, at) =>
        bytes.subarray(at * how.bytes, (at + 1) * how.bytes),
      );
      const reply = await run(model, { tools });
      expect([reply.message.text, reply.joined('text'), made(reply)]).toEqual([said, said, calls]);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

test('a stream that stops anywhere before its finish signal never finishes', async () => {
  const whole = [
    delta({ content: 'On it' }),
    piece(0, 'i', 'a', ''),
    piece(0, _, _, '{"x":1}'),
    delta({}, 'tool_calls'),
  ].join('');
  let length = 0;
  const { model } = await mocked('compatible', () => ({ raw: [whole.slice(0, length)] }), NO_RETRIES);
  for (; length < whole.length; length += 7) await expect(run(model, { tools })).rejects.toThrow('broke off');
  expect(made(await run(model, { tools }))).toEqual([['a', { x: 1 }]]);
});

test('chunks of any shape end in an answer or a ModelError', async () => {
  let raw;
  const { model } = await mocked('compatible', () => ({ raw }), NO_RETRIES);
  const any = fc.jsonValue({ maxDepth: 1 });
  const loose = (fields) => fc.oneof(any, fc.record(fields, { requiredKeys: [] }));
  const call = loose({ index: any, id: any, function: loose({ name: any, arguments: any }) });
  const choice = loose({
    delta: loose({ content: any, reasoning: any, tool_calls: fc.array(call, { maxLength: 3 }) }),
  });
  const property = fc.asyncProperty(
    fc.array(loose({ choices: fc.tuple(choice), usage: any }), { maxLength: 6 }),
    async (chunks) => {
      raw = [[...chunks.map(data), ...finish()].join('')];
      const outcome = await run(model, { tools }).then(
        (reply) => reply.type,
        (error) => error.message,
      );
      expect(outcome).toMatch(/^finish$|names no tool/);
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 150 });
});

test.each([
  ['[DONE] without a reason', [delta({ content: 'Hi' }), DONE], {}],
  ['a reason without [DONE]', [delta({ content: 'Hi' }, 'stop')], {}],
  ['a reset after the reason', [delta({ content: 'Hi' }, 'stop')], { cut: 'reset' }],
  ['a connection left open after [DONE]', [delta({ content: 'Hi' }), ...finish('stop')], { cut: 'hang' }],
  [
    'a stream under another content type',
    [delta({ content: 'Hi' }), ...finish('stop')],
    { headers: { 'content-type': 'text/plain' } },
  ],
  ['content as parts', [delta({ content: [{ type: 'text', text: 'Hi' }] }), ...finish('stop')], {}],
])('accepts %s', async (_name, raw, fields) => {
  expect((await read(raw, fields)).message.text).toBe('Hi');
});

test('reads an endpoint that ignores `stream`', async () => {
  const calls = [1, 2].map((x) => ({ function: { name: 'a', arguments: `{"x":${x}}` } }));
  const message = { content: 'Hi', reasoning_content: 'Hm', tool_calls: calls };
  const body = JSON.stringify({
    choices: [{ message, finish_reason: 'stop' }],
    usage: { prompt_tokens: 3, completion_tokens: 4 },
  });
  const reply = await read([body], { headers: { 'content-type': 'application/json' } });
  expect(made(reply)).toEqual([
    ['a', { x: 1 }],
    ['a', { x: 2 }],
  ]);
  expect([reply.joined('text'), reply.joined('reasoning'), reply.usage]).toEqual([
    'Hi',
    'Hm',
    { inputTokens: 3, outputTokens: 4 },
  ]);
});

test.each([
  ['a web page', ['<!doctype html><title>Home</title>'], 'text/html', /did not answer as a Chat Completions API/],
  [
    'an error with status 200',
    ['{"code":"InvalidParameter","message":"No such thing"}'],
    'application/json',
    /No such thing/,
  ],
  ['an error event', ['event: error\ndata: {"message":"Worker died"}\n\n'], _, /Worker died/],
  ['a chunk that is not JSON', ['data: {"choi\n\n', ...finish()], _, /cannot be read/],
  ['[DONE] in the middle of a call', [piece(0, 'i', 'a', ''), DONE], _, /broke off/],
  [
    'a provider out of resources',
    [piece(0, 'i', 'a', '{}'), ...finish('insufficient_system_resource')],
    _,
    /could not finish/,
  ],
])('fails on %s', async (_name, raw, type, message) => {
  await expect(read(raw, type && { headers: { 'content-type': type } })).rejects.toThrow(message);
});

test.each([1, 3, 100])('takes a leading <think> block as reasoning, in pieces of %i', async (size) => {
  const parts = '\n<think>1 < 2 </b></think>\n\nYes, <think> is a tag.'.match(new RegExp(`.{1,${size}}`, 'gs'));
  const { message } = await read([...parts.map((content) => delta({ content })), ...finish('stop')]);
  expect(message).toMatchObject({ reasoning: '1 < 2 </b>', text: 'Yes, <think> is a tag.' });
});

test('keeps ids unique when a server counts from zero in every answer', async () => {
  const { model, mock } = await mocked('compatible', () => ({ calls: [{ name: 'a', id: 'call_0' }] }));
  const messages = [user('Hi')];
  for (let round = 0; round < 3; round++) messages.push(...answered((await run(model, { tools, messages })).message));
  expect(new Set(messages.flatMap((message) => message.callId ?? [])).size).toBe(3);
  expect(mock.refusals).toEqual([]);
});

test('gives a model its own unusual ids and signatures back', async () => {
  const call = {
    id: 'functions.a:0',
    function: { name: 'a', arguments: '{}' },
    extra_content: { google: { thought_signature: 's' } },
  };
  const { model, mock } = await mocked('compatible', [{ raw: [delta({ tool_calls: [call] }), ...finish()] }, 'Done']);
  await run(model, { tools, messages: [user('Hi'), ...answered((await run(model, { tools })).message)] });
  expect(mock.requests[1].body.messages.slice(1)).toMatchObject([{ tool_calls: [call] }, { tool_call_id: call.id }]);
});

describe('a tool call written as text', () => {
  test.each([
    '<｜DSML｜function_calls>\n<｜DSML｜invoke name="a">',
    'Let me look. <｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>a',
    '<tool_call>\n{"name": "a", "arguments": {}}\n</tool_call>',
    '<tool_call>[{"name": "a", "arguments": {}}]</tool_call>',
    '<function=b><parameter=y>2</parameter></function>',
    '{"name": "a", "parameters": {"x": 1}}',
    '```json\n{"name": "a", "arguments": {}}\n```',
  ])('is no answer: %j', async (text) => {
    await expect(read([delta({ content: text }), ...finish('stop')])).rejects.toThrow(/as chat text, so no tool ran/);
  });

  test.each([
    'Qwen writes `<tool_call>{"name": "a"}`.',
    '{"name": "Bob", "arguments": []}',
    'For example:\n```\n<function=a>\n```',
  ])('is not seen in %j', async (text) => {
    expect((await read([delta({ content: text }), ...finish('stop')])).message.text).toBe(text);
  });
});

test('old messages and tools are translated once', async () => {
  const { model, mock } = await mocked('deepseek', () => 'Hi');
  let reads = 0;
  const watched = (object, key) => {
    const value = object[key];
    return Object.defineProperty(object, key, { get: () => ++reads && value });
  };
  const offered = [watched(tool('a'), 'inputSchema')];
  const messages = Array.from({ length: 1000 }, (_, at) => [
    watched(user(`问 ${at}`), 'content'),
    watched({ role: 'assistant', text: 'Yes', toolCalls: [] }, 'text'),
  ]).flat();
  await run(model, { tools: offered, messages: [...messages, user('One')] });
  reads = 0;
  await run(model, { tools: offered, messages: [...messages, user('Two')] });
  expect(reads).toBe(0);
  expect(mock.requests[1].messages.slice(-3).map(({ text }) => text)).toEqual(['问 999', 'Yes', 'Two']);
});

test('a name may come in pieces', async () => {
  const reply = await read([piece(0, 'i', 'get', ''), piece(0, _, '_it', ''), piece(0, _, _, '{"x":1}'), ...finish()]);
  expect(made(reply)).toEqual([['get_it', { x: 1 }]]);
});
