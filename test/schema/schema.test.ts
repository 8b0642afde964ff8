import { toStandardJsonSchema } from '@valibot/to-json-schema';
import fc from 'fast-check';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { z as z3 } from 'zod/v3';
import { compileSchema, toToolResult } from '../../src/schema/index.js';

const check = async (schema, value, options?) => compileSchema(schema, options).validate(value);
const BIG = 9007199254740993n;

const kinds = {
  zod: z.object({ name: z.string().describe('Who'), age: z.number().optional() }),
  'a zod shape': { name: z.string().describe('Who'), age: z.number().optional() },
  'zod 3': z3.object({ name: z3.string().describe('Who'), age: z3.number().optional() }),
  'a zod 3 shape': { name: z3.string().describe('Who'), age: z3.number().optional() },
  'zod mini': mini.object({ name: mini.string().check(mini.describe('Who')), age: mini.optional(mini.number()) }),
  valibot: v.object({ name: v.pipe(v.string(), v.trim(), v.description('Who')), age: v.optional(v.number()) }),
  'a valibot shape': { name: v.pipe(v.string(), v.description('Who')), age: v.optional(v.number()) },
  'wrapped valibot': toStandardJsonSchema(
    v.object({ name: v.pipe(v.string(), v.description('Who')), age: v.optional(v.number()) }),
  ),
  'JSON Schema': {
    type: 'object',
    properties: { name: { type: 'string', description: 'Who' }, age: { type: 'number' } },
    required: ['name'],
  },
};

test.each(Object.entries(kinds))('%s describes and checks an object', async (_kind, schema) => {
  expect(compileSchema(schema).jsonSchema).toMatchObject(kinds['JSON Schema']);
  expect(await check(schema, { name: '张三' })).toMatchObject({ value: { name: '张三' } });
  expect((await check(schema, { name: 'x', age: 'old' })).problem).toMatch(/^age: .*expected.*number/i);
  expect((await check(schema, {})).problem).toContain('name');
});

test.each([
  [z.object({ when: z.date() }), /Date/],
  [v.object({ when: v.date() }), /date/],
  [{ '~standard': { version: 1, vendor: 'other', validate: (value) => ({ value }) } }, /other schema cannot describe/],
  [{ a: z.string(), b: 'string' }, /"b" is not a schema/],
  [{ a: z.string }, /Expected a Standard Schema/],
  [{ type: 'object', properties: { a: z.string() } }, /cannot hold zod/],
])('what cannot be described is refused at once (%#)', (schema, message) => {
  expect(() => compileSchema(schema)).toThrow(message);
});

describe('a shape', () => {
  test('applies defaults, drops unknown keys and awaits refinements', async () => {
    const shape = { n: z.number().default(3), word: z.string().refine(async (word) => word !== 'no', 'not that') };
    expect(await check(shape, { word: 'yes', extra: 1 })).toEqual({ value: { n: 3, word: 'yes' } });
    expect(await check(shape, { word: 'no' })).toEqual({ problem: 'word: not that' });
  });

  test('may have fields named like JSON Schema keywords', async () => {
    const shape = { type: z.string(), properties: z.number() };
    expect(await check(shape, { type: 'a', properties: 1 })).toEqual({ value: { type: 'a', properties: 1 } });
  });

  test('does not coerce a missing field', async () => {
    expect((await check({ id: z.coerce.string() }, {})).problem).toMatch(/^id: /);
  });

  test('keeps the references of recursive fields', async () => {
    const tree = z.object({
      size: z.number(),
      get children() {
        return z.array(tree);
      },
    });
    const { jsonSchema } = compileSchema({ one: tree, many: z.array(tree) });
    const nested = (size) => ({ size: 1, children: [{ size, children: [] }] });
    expect(await check(jsonSchema, { one: nested(2), many: [nested(2)] })).toHaveProperty('value');
    expect(await check(jsonSchema, { one: nested('x'), many: [] })).toHaveProperty('problem');
    expect(await check(jsonSchema, { one: nested(2), many: [nested('x')] })).toHaveProperty('problem');
  });
});

describe('big integers', () => {
  test.each([z.number(), z.int(), z.coerce.number(), z3.number(), z3.coerce.number()])(
    'are never rounded into a number (%#)',
    async (id) => {
      expect((await check({ id }, { id: BIG })).problem).toContain(`id: ${BIG} is too large`);
    },
  );

  test.each([z.bigint(), z.int64(), z.bigint().nullable(), z.union([z.string(), z.bigint()]), z3.bigint()])(
    'reach a bigint exactly, and so do small ones (%#)',
    async (id) => {
      const input = { id: 5 };
      expect(await check({ id }, input)).toEqual({ value: { id: 5n } });
      expect(input).toEqual({ id: 5 });
      expect(await check({ id }, { id: BIG })).toEqual({ value: { id: BIG } });
      expect(await check({ id }, { id: 1.5 })).toHaveProperty('problem');
      expect(JSON.stringify(compileSchema({ id }).jsonSchema)).toContain('"integer"');
    },
  );

  test('are judged exactly by JSON Schema', async () => {
    const near = fc.bigInt({ min: -3n, max: 3n });
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(2n ** 63n, -(2n ** 63n), 10n ** 400n), near, near, async (base, a, b) => {
        const passes = async (schema, value) => 'value' in (await check(schema, value));
        expect(await passes({ type: 'integer', maximum: base + a }, base + b)).toBe(b <= a);
        expect(await passes({ enum: [base + a] }, base + b)).toBe(a === b);
        expect(await passes({ uniqueItems: true }, [base + a, base + b])).toBe(a !== b);
      }),
      { seed: 1 },
    );
    expect(await check({ type: 'integer' }, BIG)).toEqual({ value: BIG });
    expect((await check({ maximum: 10 }, BIG)).problem).toContain(`${BIG} is greater than 10`);
  });
});

describe('plain JSON Schema', () => {
  test('is read in its declared dialect', async () => {
    const tuple = { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] };
    expect(await check(tuple, ['a', 1])).toHaveProperty('value');
    expect(await check(tuple, [1])).toHaveProperty('problem');
    expect(await check({ prefixItems: [{ type: 'string' }] }, [1])).toHaveProperty('problem');
  });

  test.each([{ $schema: 'urn:unknown' }, { $ref: '#/$defs/missing' }, { $ref: 'urn:elsewhere' }])(
    'throws if it is unusable: %j',
    (schema) => expect(check(schema, {})).rejects.toThrow(),
  );

  test('is left as it was, even frozen', async () => {
    const schema = Object.freeze({ type: 'string' });
    expect(compileSchema(schema).jsonSchema).toBe(schema);
    expect(await check(schema, 'a')).toEqual({ value: 'a' });
  });

  test('enforces formats on arguments only, and sees results as JSON', async () => {
    expect(await check({ format: 'email' }, 'nobody')).toHaveProperty('problem');
    expect(await check({ format: 'email' }, 'nobody', { io: 'output' })).toHaveProperty('value');
    const schema = { properties: { at: { type: 'string' }, gone: { type: 'string' } } };
    expect(await check(schema, { at: new Date(), gone: undefined }, { io: 'output' })).toHaveProperty('value');
  });

  const doubling = Array.from({ length: 40 }, (_, at) => [at, { allOf: Array(2).fill({ $ref: `#/$defs/${at + 1}` }) }]);
  test.each([
    ['a backtracking pattern', { pattern: '^(a+)+$' }, `${'a'.repeat(50)}!`],
    ['references that double', { $ref: '#/$defs/0', $defs: { ...Object.fromEntries(doubling), 40: {} } }, 1],
  ])('gives up on %s', async (_name, schema, value) => {
    const outcome = await check(schema, value, { validationTimeout: 50 });
    expect(outcome).toEqual({ problem: expect.stringContaining('validationTimeout'), timedOut: true });
  });
});

test('a problem stays short however much is wrong', async () => {
  const { problem } = await check(z.array(z.string()), Array(50_000).fill(1));
  expect(problem).toMatch(/and 49990 more$/);
  expect(problem.length).toBeLessThan(1000);
});

test('what valibot cannot list is still checked', async () => {
  const even = v.pipe(
    v.string(),
    v.transform(Number),
    v.check((n) => n % 2 === 0, 'must be even'),
  );
  const schema = v.object({ n: even, id: v.bigint() });
  expect(compileSchema(schema).jsonSchema.properties).toEqual({ n: { type: 'string' }, id: { type: 'integer' } });
  expect(await check(schema, { n: '4', id: 1 })).toMatchObject({ value: { n: 4, id: 1n } });
  expect(await check(schema, { n: '3', id: BIG })).toEqual({ problem: 'n: must be even' });
});

test('an asynchronous valibot schema is described and checked', async () => {
  const schema = v.objectAsync({
    name: v.pipeAsync(
      v.string(),
      v.checkAsync(async (name) => name !== 'x', 'taken'),
    ),
  });
  expect(compileSchema(schema).jsonSchema.properties).toEqual({ name: { type: 'string' } });
  expect(await check(schema, { name: 'x' })).toEqual({ problem: 'name: taken' });
});

test('a coerced date is listed as text', async () => {
  const shape = { at: z.coerce.date() };
  expect(compileSchema(shape).jsonSchema.properties).toEqual({ at: { type: 'string', format: 'date-time' } });
  expect(await check(shape, { at: '1970-01-01T00:00:00Z' })).toEqual({ value: { at: new Date(0) } });
});

const text = (text) => [{ type: 'text', text }];
test.each([
  ['hi', { content: text('hi') }],
  [0, { content: text('0') }],
  [BIG, { content: text('9007199254740993') }],
  [undefined, { content: [] }],
  [new Date(0), { content: text('1970-01-01T00:00:00.000Z') }],
  [new Set([BIG]), { content: text('[9007199254740993]') }],
  [new Map([['a', new Set([1])]]), { content: text('{"a":[1]}'), structuredContent: { a: [1] } }],
  [[new RangeError('no'), {}], { content: text('[{"name":"RangeError","message":"no"},{}]') }],
  [new Error('no'), { content: text('no'), isError: true }],
  [{ isError: true }, { content: text('{"isError":true}'), isError: true }],
  [[1], { content: text('[1]') }],
  [{ id: BIG }, { content: text('{"id":9007199254740993}'), structuredContent: { id: BIG } }],
  [{ content: ['a'] }, { content: text('{"content":["a"]}'), structuredContent: { content: ['a'] } }],
  [
    { content: [], n: 0 },
    { content: text('{"content":[],"n":0}'), structuredContent: { content: [], n: 0 } },
  ],
  [{ structuredContent: { a: 1 } }, { content: text('{"a":1}'), structuredContent: { a: 1 } }],
  [
    { content: text('no'), isError: true },
    { content: text('no'), isError: true },
  ],
])('a returned value becomes a tool result (%#)', (value, result) => {
  expect(toToolResult(value)).toEqual(result);
});
