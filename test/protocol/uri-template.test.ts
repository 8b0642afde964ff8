import fc from 'fast-check';
import { UriTemplate } from 'tooldock/server';
import { expect, test } from 'vitest';

const match = (template, uri) => new UriTemplate(template).match(uri);

test.each([
  ['greeting://{name}', 'greeting://%E5%BC%A0%20%E4%B8%89', { name: '张 三' }],
  ['greeting://{name}', 'greeting://100%', { name: '100%' }],
  ['greeting://{name}', 'greeting://%2541', { name: '%41' }],
  ['greeting://{name}', 'greeting://Smith,John', { name: 'Smith,John' }],
  ['greeting://{name}', 'greeting://', null],
  ['greeting://{name}', 'greeting://a/b', null],
  ['x://{名字}', 'x://a', { 名字: 'a' }],
  ['x://{name}.{type}', 'x://a.b.c', { name: 'a.b', type: 'c' }],
  ['x://{a,b}', 'x://1,2', { a: '1', b: '2' }],
  ['file:///{+path}', 'file:///a/b c', { path: 'a/b c' }],
  ['file:///{+path}{?line}', 'file:///a/b?line=3', { path: 'a/b', line: '3' }],
  ['x://h{/steps*}', 'x://h/a/b', { steps: ['a', 'b'] }],
  ['x://h{/a}{/b}', 'x://h/1', { a: '1' }],
  ['x://h/{id}{.type}', 'x://h/7.json', { id: '7', type: 'json' }],
  ['x://s{?q,n}', 'x://s?n=2&q=a%26b', { q: 'a&b', n: '2' }],
  ['x://s{?q}{&tag*}', 'x://s?tag=a&tag=b', { tag: ['a', 'b'] }],
  ['x://s?q={q}{&n}', 'x://s?q=a&n=2', { q: 'a', n: '2' }],
  ['x://s?q={q}&n={n}', 'x://s?q=a&n=2', { q: 'a', n: '2' }],
  ['x://s{?q}', 'x://s', {}],
  ['x://s{?q}', 'x://search', null],
  ['x://m{;w}{;h}', 'x://m;w=1;h=2', { w: '1', h: '2' }],
  ['x://d/{id}{#part}', 'x://d/1#a/b', { id: '1', part: 'a/b' }],
])('%s on %s', (template, uri, variables) => {
  expect(match(template, uri)).toEqual(variables);
});

test.each(['x://{a', 'x://a}', 'x://{}', 'x://{a b}'])('%s is refused', (template) => {
  expect(() => new UriTemplate(template)).toThrow(template);
});

test('gives back whatever was encoded', () => {
  const value = fc.string({ unit: 'grapheme', minLength: 1 });
  fc.assert(
    fc.property(value, value, value, (a, b, q) => {
      const [x, y, z] = [a, b, q].map(encodeURIComponent);
      expect(match('x://{a}/of/{b}{?q}', `x://${x}/of/${y}?q=${z}`)).toEqual({ a, b, q });
    }),
    { seed: 1 },
  );
});

test('does not backtrack on a long near miss', () => {
  expect(match('x://{a}-{b}-{c}-{d}/end', `x://${'-'.repeat(200_000)}/nope`)).toBeNull();
});
