import fc from 'fast-check';
import { expect, test } from 'vitest';
import { coerceArguments } from '../../src/hub/arguments.js';

const coerce = (schema, value, root = {}) =>
  coerceArguments({ ...root, type: 'object', properties: { x: schema } }, { x: value }).x;
const number = { type: 'number' };

test.each([
  [number, '5', 5],
  [number, '-1.50', -1.5],
  [number, '1e3', 1000],
  [{ type: 'integer' }, '9007199254740993', 9007199254740993n],
  [{ type: 'integer' }, '9007199254740993.0', 9007199254740993n],
  [{ type: 'boolean' }, 'False', false],
  [{ type: ['integer', 'null'] }, 'null', null],
  [{ enum: [1, 2] }, '2', 2],
  [{ anyOf: [number, { type: 'null' }] }, '7', 7],
  [{ allOf: [{ type: ['string', 'number'] }, number] }, '7', 7],
  [{ type: 'array', items: number }, '["1", 2]', [1, 2]],
  [{ type: 'array', prefixItems: [{ type: 'string' }], items: number }, ['1', '2'], ['1', 2]],
  [{ type: 'array', items: [number], additionalItems: { type: 'string' } }, ['1', '2'], [1, '2']],
  [{ type: 'object', properties: { n: number } }, '{"n":"3","other":"4"}', { n: 3, other: '4' }],
  [
    { patternProperties: { '^s': {} }, additionalProperties: number },
    { s: '1', n: '1' },
    { s: '1', n: 1 },
  ],
  [{ anyOf: [{ type: 'array', items: number }, { type: 'null' }] }, ['1'], [1]],
])('converts for %j', (schema, given, expected) => {
  expect(coerce(schema, given)).toEqual(expected);
});

test.each([
  [{ type: 'string' }, '007'],
  [{ type: ['string', 'number'] }, '5'],
  [{ anyOf: [number, {}] }, '5'],
  [{}, '5'],
  [number, '007'],
  [number, ''],
  [number, '0x10'],
  [number, '1e999'],
  [number, '1e-999'],
  [number, '0.12345678901234567890123'],
  [{ type: 'integer' }, '1.5'],
  [{ type: 'object' }, '[1]'],
  [{ type: 'boolean' }, '1'],
  [{ $ref: '#/nowhere' }, '5'],
  [{ $ref: '#/%' }, '5'],
])('for %j, leaves %j alone', (schema, given) => {
  expect(coerce(schema, given)).toBe(given);
});

test('follows references, recursive ones too', () => {
  const node = { type: 'object', properties: { n: number, next: { $ref: '#/$defs/a~1node' } } };
  const root = { $defs: { 'a/node': node, loop: { anyOf: [{ $ref: '#/$defs/loop' }, number] } } };
  expect(coerce({ $ref: '#/$defs/a~1node' }, { next: { next: '{"n":"2"}' } }, root)).toEqual({
    next: { next: { n: 2 } },
  });
  expect(coerce({ $ref: '#/$defs/loop' }, { n: '1' }, root)).toEqual({ n: '1' });
});

test('takes the branch of a union that the value names', () => {
  const branch = (kind, id) => ({ type: 'object', properties: { kind: { const: kind }, id } });
  const schema = { oneOf: [branch('row', number), branch('user', { type: 'string' })] };
  expect(coerce(schema, { kind: 'row', id: '1' })).toEqual({ kind: 'row', id: 1 });
  expect(coerce(schema, { kind: 'user', id: '1' })).toEqual({ kind: 'user', id: '1' });
  expect(coerce(schema, { id: '1' })).toEqual({ id: '1' });
});

test('references that double at each step end', () => {
  const twice = (at) => ({ allOf: [{ $ref: `#/$defs/${at + 1}` }, { $ref: `#/$defs/${at + 1}` }] });
  const $defs = { ...Array.from({ length: 60 }, (_, at) => twice(at)), 60: { properties: { n: number } } };
  expect(coerce({ $ref: '#/$defs/0' }, { n: '1' }, { $defs })).toEqual({ n: 1 });
});

test('every number and integer comes back exactly', () => {
  const numbers = fc.oneof(fc.double({ noNaN: true, min: -1e15, max: 1e15 }), fc.bigInt());
  fc.assert(
    fc.property(numbers, (value) => String(coerce(number, String(value))) === String(value)),
    { seed: 1, numRuns: 500 },
  );
});

test('whatever the schema, only strings change', () => {
  const leaves = fc.oneof(fc.integer(), fc.boolean(), fc.constant(null));
  const key = fc.constantFrom('type', '$ref', 'anyOf', 'items', 'properties', 'enum', 'required', '__proto__', 'x');
  const schema = fc.object({ key, values: [leaves, fc.constantFrom('#', 'number', 'object', '#/items')] });
  fc.assert(
    fc.property(schema, fc.object({ key, values: [leaves] }), (root, args) => {
      expect(JSON.stringify(coerceArguments(root, args))).toBe(JSON.stringify(args));
    }),
    { seed: 2, numRuns: 300 },
  );
});
