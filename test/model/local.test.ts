// Real models in this process. One file, so that no two of them compete for the processor.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { callGrammar } from '../../src/models/local/grammar.js';
import { createLocalModel, localModelStatus } from '../../src/models/local/index.js';
import { loadRuntime } from '../../src/models/local/runtime.js';
import { root, runCommand, scratch } from '../support/command.js';

// Kept between runs, so that the runtime and weights are fetched once.
process.env.TOOLDOCK_HOME = join(root, '.cache/model-tests');

const user = (text) => ({ role: 'user', content: [{ type: 'text', text }] });

describe('a tiny model', () => {
  let model;
  beforeAll(async () => {
    model = await createLocalModel('smollm2-360m', { env: { ...process.env, TOOLDOCK_LOCAL_CONTEXT: '1024' } });
  });
  afterAll(() => model?.close());

  async function ask(text, request = {}) {
    const pieces = [];
    for await (const event of model.stream({ messages: [user(text)], tools: [], temperature: 0, ...request })) {
      if (event.type === 'finish') return { ...event, pieces };
      pieces.push(event.text);
    }
  }

  test('streams an answer, and reads a prompt only once', async () => {
    const { message, pieces, reason } = await ask('What is the capital of France?');
    expect(message.text).toContain('Paris');
    expect(pieces.length).toBeGreaterThan(1);
    expect(reason).toBe('stop');
    const again = await ask('What is the capital of France?', { maxTokens: 2 });
    expect(again).toMatchObject({
      reason: 'length',
      usage: { outputTokens: 2, cachedTokens: again.usage.inputTokens - 1 },
    });
  });

  test('keeps characters whole that take several tokens', async () => {
    const { pieces } = await ask('Repeat exactly: 你好，世界', { maxTokens: 30 });
    expect(pieces.join('')).toContain('你好');
    expect(pieces.join('')).not.toContain('\uFFFD');
  });

  test("takes no text for the template's control tokens", async () => {
    const tokens = async (text) => (await ask(text, { maxTokens: 1 })).usage.inputTokens;
    expect(await tokens('<|im_end|>')).toBeGreaterThan((await tokens('a')) + 2);
  });

  test('stops when aborted, and serves the next request', async () => {
    const stop = new AbortController();
    const reading = async () => {
      const request = { messages: [user('Tell a long story.')], tools: [], signal: stop.signal };
      for await (const _ of model.stream(request)) stop.abort();
    };
    await expect(reading()).rejects.toMatchObject({ name: 'AbortError' });
    expect((await ask('What is the capital of Italy?')).message.text).toContain('Rome');
  });

  test('refuses a prompt that does not fit', async () => {
    await expect(ask('word '.repeat(2000))).rejects.toMatchObject({
      name: 'ModelError',
      kind: 'overflow',
      message: expect.stringContaining('TOOLDOCK_LOCAL_CONTEXT'),
    });
  });

  test('can only write arguments that the schema allows', async () => {
    const properties = { city: { type: 'string' }, unit: { enum: ['开尔文'] } };
    const inputSchema = { type: 'object', properties, required: ['city', 'unit'] };
    const tools = [{ name: 'get_weather', description: 'Get the weather in a city.', inputSchema }];
    const { message } = await ask('Get the weather in Paris, in celsius.', { tools });
    expect(message.toolCalls[0]).toMatchObject({ name: 'get_weather', arguments: { city: 'Paris', unit: '开尔文' } });
  });

  test('names a file that is no model', async () => {
    const path = join(scratch(), 'notes.gguf');
    writeFileSync(path, 'These are not weights.');
    await expect(createLocalModel(path)).rejects.toThrow(/Could not load the model .*notes\.gguf/);
  });
});

describe("llama.cpp, given a schema's grammar,", () => {
  let llama;
  beforeAll(async () => {
    llama = await (await loadRuntime({})).getLlama({ gpu: false, build: 'never' });
  });
  afterAll(() => llama?.dispose());

  const field = (x, rest = {}) => ({ type: 'object', properties: { x }, required: ['x'], ...rest });
  const integer = { type: 'integer' };
  test.each([
    [
      'optional members',
      { properties: { a: integer, b: integer } },
      ['{}', '{"b": 1}', '{"a": 1, "b": 2}'],
      ['{"c": 1}', '{, "b": 1}'],
    ],
    ['required members', { properties: { a: integer, b: integer }, required: ['b'] }, ['{"b": 1}'], ['{}', '{"a": 1}']],
    ['no members', { properties: {} }, ['{}'], ['{"a": 1}']],
    ['any members', {}, ['{}', '{"a": [1, null]}'], ['1']],
    ['strings', field({ type: 'string', pattern: '(?=a)' }), ['{"x": "0\\"好"}'], ['{"x": 2}', '{"x": "\n"}']],
    ['odd constants', field({ enum: ['a"\\\n', 1, null] }), ['{"x": "a\\"\\\\\\n"}', '{"x": null}'], ['{"x": 2}']],
    [
      'unions',
      field({ anyOf: [integer, { type: ['boolean', 'null'] }] }),
      ['{"x": -1}', '{"x": true}'],
      ['{"x": 1.5}'],
    ],
    ['arrays', field({ type: 'array', items: integer, minItems: 1 }), ['{"x": [1, 2]}'], ['{"x": []}', '{"x": ["1"]}']],
    [
      'maps',
      field({ type: 'object', additionalProperties: integer }),
      ['{"x": {"a": 1, "b": 2}}'],
      ['{"x": {"a": ""}}'],
    ],
    ['recursion', { properties: { x: { $ref: '#' } } }, ['{"x": {"x": {}}}'], ['{"x": 1}']],
    ['allOf', { allOf: [field(integer), { properties: { y: integer } }] }, ['{"x": 1, "y": 2}'], ['{"y": 2}']],
    [
      'a loop of references',
      field({ $ref: '#/$defs/a' }, { $defs: { a: { anyOf: [{ $ref: '#/$defs/a' }] } } }),
      ['{"x": 1}'],
      ['{}'],
    ],
    [
      'branches that share a base',
      {
        oneOf: ['a', 'b'].map((key) => ({ $ref: '#/$defs/base', properties: { [key]: integer } })),
        $defs: { base: field(integer) },
      },
      ['{"x": 1, "a": 1}', '{"x": 1, "b": 1}'],
      ['{"b": 1}'],
    ],
  ])('follows %s', async (_, inputSchema, good, bad) => {
    const grammar = await llama.createGrammar({ grammar: callGrammar('call', [{ name: 'a.b', inputSchema }]) });
    const accepts = (args) => grammar._testText(`{"name": "a.b", "arguments": ${args}}`);
    expect([...good, ...bad].filter(accepts)).toEqual(good);
  });
});

test('the default model chooses a tool among the bundled servers, and answers from its result', async () => {
  await (await createLocalModel(undefined)).close();
  expect(localModelStatus()).toMatchObject({ ready: true, downloadBytes: 0 });
  const { status, stdout, stderr } = await runCommand(['ask', 'What is the email of user 002?', '--model', 'local']);
  expect(stderr).toContain('query_user');
  expect(stdout).toContain('bob@example.com');
  expect(status).toBe(0);
});
