// Any tool on any model.
import { Validator } from '@cfworker/json-schema';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { portabilityProblems } from '../../src/models/tools/portability.js';
import { mockProviders } from '../support/strict-model.js';
import { answered, mocked, run, tool, user } from './helpers.js';

const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const text = { type: 'string' };

/** The schema that a provider is sent for this one. */
async function shown(provider, inputSchema) {
  const { model, mock } = await mocked(provider, ['Hi']);
  await run(model, { tools: [{ name: 'a', inputSchema }] });
  return mock.requests[0].tools[0].schema;
}

const oddKey = fc.constantFrom('a', 'b', '$top', 'filter[id]', '名字', 'x-y', '', 'type', '__proto__', 'k'.repeat(70));
const junk = fc.constantFrom(null, true, false, -1, 1.5, 'x', [], {}, [null], ['a', 'a']);
const mostly = (good) => fc.oneof({ arbitrary: good, weight: 5 }, junk);
const { node: anySchema } = fc.letrec((tie) => {
  const inner = fc.oneof(
    { maxDepth: 3, depthSize: 'medium' },
    fc.constantFrom(text, { type: 'array' }, true, null),
    tie('node'),
  );
  const list = fc.array(inner, { maxLength: 3 });
  const named = fc.array(fc.tuple(oddKey, inner), { maxLength: 3 }).map(Object.fromEntries);
  const keywords = {
    type: fc.constantFrom('object', 'array', 'string', 'int', 'any', 'String', ['array', 'null'], ['string', 'object']),
    properties: named,
    $defs: named,
    patternProperties: named,
    required: fc.array(oddKey, { maxLength: 3 }),
    items: fc.oneof(inner, list),
    prefixItems: list,
    anyOf: list,
    oneOf: list,
    allOf: list,
    additionalProperties: inner,
    propertyNames: inner,
    $ref: fc.constantFrom('#', '#/$defs/a', '#/$defs/b', '#/properties/a', '#/%', 'https://schema.invalid/a'),
    enum: fc.constant([1, 'a', null]),
    const: fc.constant(3),
    pattern: fc.constantFrom('^a$', 'a', '^(?!x)', '('),
    maxLength: fc.constant(5000),
    exclusiveMinimum: fc.constant(1),
    description: fc.constant('Words'),
  };
  const entry = fc.oneof(...Object.entries(keywords).map(([key, value]) => fc.tuple(fc.constant(key), mostly(value))));
  return { node: fc.array(entry, { maxLength: 6 }).map(Object.fromEntries) };
});

describe.each(mockProviders)('%s', (provider) => {
  test('takes any names, and each call reaches the right tool', async () => {
    const long = 'x'.repeat(80);
    const names = ['查订单', '删订单', 'a.b', 'a b', 'a_b', `${long}1${long}`, `${long}2${long}`, '3d', ''];
    const script = ({ tools, round }) => (round === 1 ? { calls: tools.map(({ name }) => ({ name })) } : 'Done');
    const { model, mock } = await mocked(provider, script);
    const { message } = await run(model, { tools: names.map((name) => tool(name)) });
    expect(message.toolCalls.map((call) => call.name)).toEqual(names);
    const { tools } = mock.requests[0];
    expect(tools[0].description).toBe('[查订单] Does 查订单');
    expect(tools[4].name).toBe('a_b');

    await run(model, { tools: [tool('删订单')], messages: [user('Hi'), ...answered(message)] });
    expect(mock.requests[1].tools[0].name).toBe(tools[1].name);
    expect(mock.requests[1].messages[1].calls.map((call) => call.name)).toEqual(tools.map(({ name }) => name));
  });

  test('takes any property keys, and calls come back with the real ones', async () => {
    const inputSchema = object(
      { $top: text, rows: { type: 'array', items: object({ 'filter[id]': text }) } },
      { required: ['$top'] },
    );
    const { model, mock } = await mocked(provider, ({ tools: [{ schema }] }) => {
      const [inner] = Object.keys(schema.properties.rows.items.properties);
      return { calls: [{ name: 'a', arguments: { [schema.required[0]]: '5', rows: [{ [inner]: '7' }] } }] };
    });
    const tools = [{ name: 'a', inputSchema }];
    const { message } = await run(model, { tools });
    expect(message.toolCalls[0].arguments).toEqual({ $top: '5', rows: [{ 'filter[id]': '7' }] });
    await run(model, { tools, messages: [user('Hi'), ...answered(message)] });
    const { messages, tools: offered } = mock.requests[1];
    expect(Object.keys(messages[1].calls[0].arguments)).toEqual(Object.keys(offered[0].schema.properties));
  });

  test('takes any schema, or leaves the tool out and says so', async () => {
    const { model, mock } = await mocked(provider, () => 'Hi');
    let count = 0;
    const property = fc.asyncProperty(fc.array(anySchema, { minLength: 20, maxLength: 20 }), async (schemas) => {
      const tools = schemas.map((inputSchema) => ({ name: `t${count++}`, inputSchema }));
      const before = JSON.stringify(tools);
      const reply = await run(model, { tools });
      expect(mock.requests.at(-1).tools.length + reply.of('warning').length).toBe(tools.length);
      expect(JSON.stringify(tools)).toBe(before);
    });
    await fc.assert(property, { seed: 3, numRuns: 25, endOnFailure: true });
  });
});

test('a cleaned schema allows all that the original does', async () => {
  const key = fc.constantFrom('a', 'b', 'c');
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(
        text,
        { type: 'integer', minimum: 1 },
        { const: 1 },
        { type: ['string', 'null'] },
        { $ref: '#/$defs/n' },
      ),
      fc.record({ type: fc.constant('array'), items: tie('schema') }),
      fc.record({ type: fc.constant('array'), prefixItems: fc.tuple(tie('schema')) }),
      fc.record(
        {
          type: fc.constant('object'),
          properties: fc.dictionary(key, tie('schema')),
          required: fc.uniqueArray(key, { maxLength: 1 }),
          additionalProperties: fc.boolean(),
        },
        { requiredKeys: ['type', 'properties'] },
      ),
      ...['anyOf', 'oneOf', 'allOf'].map((word) => fc.record({ [word]: fc.tuple(tie('schema'), tie('schema')) })),
    ),
  }));
  const leaf = fc.constantFrom('s', 0, 1, null, [], ['s', 1], [1], {}, { a: 's' }, { b: 1 });
  const values = fc.sample(leaf, { seed: 4, numRuns: 40 });
  const { model, mock } = await mocked('anthropic', () => 'Hi');
  const originals = fc
    .sample(schema, { seed: 4, numRuns: 500 })
    .map((value) => object({ value }, { $defs: { n: { type: 'number' } } }));
  await run(model, { tools: originals.map((inputSchema, at) => ({ name: `t${at}`, inputSchema })) });
  let allowed = 0;
  for (const [at, original] of originals.entries()) {
    const [before, after] = [original, mock.requests[0].tools[at].schema].map(
      (one) => new Validator(JSON.parse(JSON.stringify(one)), '2020-12'),
    );
    for (const value of new Set(values)) {
      if (!before.validate({ value }).valid) continue;
      allowed++;
      expect(after.validate({ value }).valid, JSON.stringify([original, value])).toBe(true);
    }
  }
  expect(allowed).toBeGreaterThan(500);
});

test('a plain schema loses only what says nothing', async () => {
  const schema = object(
    { n: { type: 'integer', minimum: 1, default: 5 }, s: { ...text, enum: ['a'] } },
    { required: ['n'], additionalProperties: false },
  );
  expect(await shown('deepseek', { $schema: 'http://json-schema.org/draft-07/schema#', ...schema })).toEqual(schema);
});

test('a choice at the root becomes one object, with the choices in words', async () => {
  const oneOf = [
    object({ kind: { const: 'page' }, id: text }, { required: ['kind', 'id'] }),
    object({ kind: { const: 'search' }, words: text }, { required: ['kind'] }),
  ];
  expect(await shown('anthropic', { oneOf })).toEqual({
    ...object(
      { kind: { anyOf: [{ const: 'page' }, { const: 'search' }] }, id: text, words: text },
      { required: ['kind'] },
    ),
    description: 'Give one of these sets of arguments: kind="page", id; or kind="search", words (optional)',
  });
});

test('references are written out, and Ollama is told in words what it would discard', async () => {
  const $defs = { 'a/b': object({ size: { type: 'integer', maximum: 9 }, next: { $ref: '#/$defs/a~1b' } }) };
  expect(await shown('ollama', object({ node: { $ref: '#/$defs/a~1b', description: 'A node' } }, { $defs }))).toEqual(
    object({
      node: object(
        {
          size: { type: 'integer', description: 'maximum: 9' },
          next: { type: 'object', description: expect.stringContaining('same shape') },
        },
        { description: 'A node' },
      ),
    }),
  );
});

test('references that multiply stay small, and every parameter keeps its shape', async () => {
  const level = (next) => object(Object.fromEntries([...'abcdefgh'].map((key) => [key, { $ref: `#/$defs/${next}` }])));
  const $defs = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [at, level(at + 1)]));
  const schema = await shown('gemini', { ...level(0), $defs });
  expect(JSON.stringify(schema).length).toBeLessThan(60_000);
  expect(schema.properties.h).toEqual(schema.properties.a);
  expect(schema.properties.h.properties.h.type).toBe('object');
});

test('a tool whose name is the alias of another gets its own calls', async () => {
  const { model, mock } = await mocked('deepseek', ({ tools }) => ({
    raw: [
      `data: ${JSON.stringify({ choices: [{ finish_reason: 'stop', delta: { tool_calls: tools.map(({ name }, index) => ({ index, function: { name } })) } }] })}\n\n`,
    ],
  }));
  await run(model, { tools: [tool('查')] });
  const names = ['查', mock.requests[0].tools[0].name];
  const { message } = await run(model, { tools: names.map((name) => tool(name)) });
  expect(message.toolCalls.map((call) => call.name)).toEqual(names);
});

test('tools that cannot be offered are named once, and the others work', async () => {
  const { model, mock } = await mocked('deepseek', () => 'Hi');
  const tools = [
    { name: 'list', inputSchema: { type: 'array' } },
    tool('t0'),
    ...Array.from({ length: 130 }, (_, at) => tool(`t${at}`)),
  ];
  expect((await run(model, { tools })).of('warning').map(({ message }) => message)).toEqual([
    expect.stringMatching(/"list" is left out.*object/),
    expect.stringMatching(/"t0" is left out.*same name/),
    expect.stringMatching(/at most 128 tools.*last 2.*"t128"/),
  ]);
  expect(mock.requests[0].tools).toHaveLength(128);
  expect((await run(model, { tools })).of('warning')).toEqual([]);
});

test.each([
  ['fine', object({ s: { ...text, pattern: 'a' } }, { $schema: 'x', additionalProperties: false }), []],
  ['a.b', object({}), [['name', 'DeepSeek Qwen OpenAI Anthropic']]],
  ['a', {}, [['"type": "object"', 'DeepSeek OpenAI Anthropic Gemini']]],
  ['a', object({}, { anyOf: [{}] }), [['"anyOf" at its root', 'OpenAI Anthropic']]],
  ['a', object({ rows: object({ ids: { type: 'array' } }) }), [['rows.ids is an array without', 'OpenAI Gemini']]],
  ['a', object({ $top: text }), [['$top', 'Anthropic Gemini']]],
  ['a', object({ n: { type: 'number', exclusiveMinimum: true } }), [['exclusiveMinimum', 'Anthropic']]],
  ['a', object({}, { required: null }), [['"required"', 'DeepSeek OpenAI Anthropic Gemini']]],
])('portability of %s %j', (name, inputSchema, expected) => {
  const found = portabilityProblems({ name, inputSchema }).map(({ problem, providers }) => [
    problem,
    providers.join(' '),
  ]);
  expect(found).toEqual(expected.map(([words, labels]) => [expect.stringContaining(words), labels]));
});
