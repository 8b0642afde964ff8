import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeHeaderValue, encodeHeaderValue, headerMarks } from '../../src/protocol/mirrored-headers.js';
import { mock, modern, on, open } from './mocks.js';

const marked = (name, type = 'string') => ({ type, 'x-mcp-header': name });
const object = (properties) => ({ type: 'object', properties });
const listing = (tools) => on('tools/list', (turn) => turn.result({ tools: tools() }));

test('any text becomes a legal header value and comes back whole', () => {
  const texts = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string(),
    fc.string().map((text) => `=?base64?${text}?=`),
  );
  const survives = (text) => {
    const header = encodeHeaderValue(text);
    expect(header).toMatch(/^([!-~]([ -~]*[!-~])?)?$/);
    expect(decodeHeaderValue(header)).toBe(text);
  };
  fc.assert(fc.property(texts, survives), { seed: 1, numRuns: 500 });
});

test.each(['=?base64?not base64?=', '=?base64?SGVsbG8?=', '=?base64?/w==?=', 'é'])('%s cannot be decoded', (header) => {
  expect(decodeHeaderValue(header)).toBeUndefined();
});

test.each([
  ['an empty name', object({ a: marked('') })],
  ['a name with a space', object({ a: marked('A B') })],
  ['a name used twice', object({ a: marked('A'), b: marked('a') })],
  ['a number', object({ a: marked('A', 'number') })],
  ['an array item', object({ a: { type: 'array', items: marked('A') } })],
  ['a union branch', { anyOf: [object({ a: marked('A') })] }],
  ['a definition', { $defs: { default: marked('A') } }],
])('a mark is illegal for %s', (_, schema) => {
  expect(headerMarks(schema).problem).toMatch(/x-mcp-header/);
});

test('a property or a default that is merely named like the mark is none', () => {
  expect(headerMarks(object({ 'x-mcp-header': { default: marked('') } }))).toEqual({ marks: [] });
});

test('marked arguments travel in headers, and a tool with an illegal mark is hidden', async () => {
  const good = object({ deep: object({ id: marked('Id', 'integer') }), city: marked('City'), none: marked('None') });
  const tools = [
    { name: '天气', inputSchema: good },
    { name: 'bad', inputSchema: object({ a: marked('') }) },
  ];
  const server = await mock(
    listing(() => tools),
    modern,
  );
  const oddities = [];
  const client = await open(server.url, { onOddity: ({ message }) => oddities.push(message) });
  expect((await client.listTools()).tools).toEqual([tools[0]]);
  expect(oddities).toEqual([expect.stringContaining('"bad" is left out')]);
  await expect(client.callTool({ name: 'bad' })).rejects.toThrow(/cannot be called over HTTP/);

  await client.callTool({ name: '天气', arguments: { deep: { id: 42 }, city: '北京', none: null } });
  const [{ headers }] = server.all('tools/call');
  expect(Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith('mcp-')))).toEqual({
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': 'tools/call',
    'mcp-name': '=?base64?5aSp5rCU?=',
    'mcp-param-id': '42',
    'mcp-param-city': '=?base64?5YyX5Lqs?=',
  });
});

test('a header mismatch is tried again only if the schema has changed', async () => {
  let wanted = 'Old';
  const server = await mock(
    listing(() => [{ name: 'tool', inputSchema: object({ a: marked(wanted) }) }]),
    on('tools/call', (turn) => turn.headers['mcp-param-new'] !== 'x' && turn.error(400, -32020, 'Header mismatch')),
    modern,
  );
  const client = await open(server.url);
  await client.listTools();
  await expect(client.callTool({ name: 'tool', arguments: { a: 'x' } })).rejects.toMatchObject({ code: -32020 });
  expect(server.all('tools/call')).toHaveLength(1);
  wanted = 'New';
  await client.callTool({ name: 'tool', arguments: { a: 'x' } });
  expect(server.all('tools/call')).toHaveLength(3);
});
