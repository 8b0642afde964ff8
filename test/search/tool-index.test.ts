import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { ToolIndex } from 'tooldock';
import { expect, test } from 'vitest';
import { root, runNode, scratch } from '../support/command.js';

const tools = [
  { server: 'fs', name: 'read_file', description: 'Read the contents of a file.' },
  { server: 'fs', name: 'read_multiple_files', description: 'Read several files, file by file.' },
  { server: 'fs', name: 'list_directory', description: 'List the entries of a directory.' },
  { server: 'crm', name: 'deleteCustomer' },
  { server: 'crm', name: 'getCustomer' },
  { server: 'sky', name: 'outlook', description: 'The weather forecast for a city.' },
  { server: 'rail', name: 'cx', description: '查询两个车站之间的火车余票' },
  { server: 'lore', name: 'sm', description: '推算紫微斗数命盘' },
  { server: 'net', name: 'getHTTPStatus' },
  { server: 'net', name: 'grab', description: 'Download a URL.' },
  { server: 'misc', name: 'cityplanner' },
  { server: 'misc', name: 'yt', description: 'Transcripts from YouTube, such as café reviews.' },
  { server: 'jenkins', name: 'trigger', serverDescription: 'Continuous integration' },
  {
    server: 'misc',
    name: 'render',
    inputSchema: {
      properties: {
        pages: { items: { properties: { paperSize: { enum: ['tabloid'], description: 'With margins' } } } },
      },
    },
  },
];
const index = new ToolIndex(tools);
const names = (words, options?) => index.search(words, options).map((tool) => tool.name);

test.each([
  ['an exact name', 'read_file', 'read_file'],
  ['camelCase', 'delete customer', 'deleteCustomer'],
  ['an acronym in a name', 'http', 'getHTTPStatus'],
  ['a glued name', 'planner for a city', 'cityplanner'],
  ['a glued query', 'weatherforecast', 'outlook'],
  ['stems', 'listing directories', 'list_directory'],
  ['synonyms', 'erase a client', 'deleteCustomer'],
  ['a hint at the subject', 'do I need an umbrella?', 'outlook'],
  ['a prefix', 'transcr', 'yt'],
  ['a typing slip', 'forcast', 'outlook'],
  ['another letter case', 'youtube', 'yt'],
  ['a word without its accent', 'cafe', 'yt'],
  ['full-width letters', 'ＨＴＴＰ', 'getHTTPStatus'],
  ['the kind of a value', 'https://example.com/a', 'grab'],
  ['a server', 'jenkins', 'trigger'],
  ["a server's description", 'continuous integration', 'trigger'],
  ["a nested parameter's name", 'paper size', 'render'],
  ["a parameter's description", 'margins', 'render'],
  ['an allowed value', 'tabloid', 'render'],
  ['Chinese', '帮我看看还有没有火车票', 'cx'],
  ['Chinese that no glossary has', '斗数', 'sm'],
  ['Chinese, among English tools', '删除客户小龙', 'deleteCustomer'],
  ['English, among Chinese tools', 'train tickets', 'cx'],
])('finds a tool by %s', (_, words, name) => {
  expect(names(words)[0]).toBe(name);
});

test('a task with two steps gets a tool for each, though one step has many', () => {
  const charts = ['bar', 'line', 'pie', 'area', 'radar'].map((kind) => ({ name: `${kind}_chart` }));
  const others = Array.from({ length: 200 }, (_, at) => ({ name: `other_${at}`, description: 'Unrelated work' }));
  const mail = { name: 'deliver', description: 'Delivers email' };
  expect(new ToolIndex([...charts, ...others, mail]).search('chart it and email it', { limit: 5 })).toContain(mail);
});

test('returns the objects it was given, and nothing for words that match nothing', () => {
  expect(index.search('jenkins')[0]).toBe(tools[12]);
  for (const words of ['', 'the of and', '的', 'zzzz', 'constructor __proto__']) expect(names(words)).toEqual([]);
  expect(new ToolIndex([]).search('file')).toEqual([]);
});

test('the limit is 10 unless given, and equal tools keep their order', () => {
  const same = Array.from({ length: 100 }, (_, id) => ({ id, name: 'ping' }));
  const pings = new ToolIndex(same);
  expect(pings.search('ping')).toEqual(same.slice(0, 10));
  expect(pings.search('ping', { limit: 0 })).toEqual([]);
  expect(pings.search('ping', { limit: Infinity })).toEqual(same);
});

test('a tool with odd fields is still found by its name', () => {
  const odd = fc.record({ description: fc.jsonValue(), inputSchema: fc.jsonValue(), annotations: fc.jsonValue() });
  fc.assert(
    fc.property(odd, fc.string({ unit: 'binary' }), (fields, noise) => {
      const tool = { ...fields, name: 'needle' };
      expect(new ToolIndex([tool]).search(`needle ${noise}`)).toEqual([tool]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test.each(['a', 'a/', 'a.', 'a_', '天气'])('copes with a very long run of "%s"', (unit) => {
  const text = unit.repeat(100_000);
  expect(new ToolIndex([{ name: 'needle', description: text }]).search(`${text} needle`)).toHaveLength(1);
});

test('the example runs', async () => {
  expect((await runNode([join(root, 'examples/search.mjs')])).stdout).toBe('get_forecast\ndeleteCustomer\n');
});

test('the benchmark reports recall', async () => {
  const folder = scratch();
  const write = (file, rows) => writeFileSync(join(folder, file), rows.map((row) => JSON.stringify(row)).join('\r\n'));
  write(
    'tools.jsonl',
    tools.map((tool) => ({ ...tool, id: tool.name })),
  );
  write('queries.jsonl', [{ query: 'jenkins', relevant: ['trigger', 'grab'] }]);
  expect((await runNode([join(root, 'bench/search.mjs'), folder])).stdout).toContain('recall@5 0.500');
});
