import { Hub } from 'tooldock';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findTools, serverIndex, unwrapCall } from '../../src/hub/search-tools.js';
import { call, calling, run, serverOf, setUp } from './support.js';

const filler = (count, description = 'Does a thing') =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`thing_${at}`, { description, run: () => at }]));
const refund = {
  description: 'Refund an order',
  inputSchema: { type: 'object', properties: { order: { type: 'integer' } }, required: ['order'] },
  run: ({ order }) => `Refunded ${order}`,
};
const names = (request) => request.tools.map(({ name }) => name);
const SEARCH = ['find_tools', 'call_tool', 'read_more'];

test.each([
  ['128 tools are listed', filler(128), {}, 128],
  ['129 are searched', filler(129), {}, SEARCH.length],
  ['so are a few long ones', filler(10, 'word '.repeat(1000)), {}, SEARCH.length],
  ['unless the budget is raised', filler(10, 'word '.repeat(1000)), { maxToolTokens: 20_000 }, 10],
])('%s', async (_name, tools, options, offered) => {
  const { agent, mock } = await setUp(['Fine'], { servers: { s: serverOf(tools) }, ...options });
  await agent.ask('Go');
  expect(mock.requests[0].tools).toHaveLength(offered);
});

test('a model with a small window searches sooner', async () => {
  const { agent, mock, model } = await setUp(['One', 'Two'], { servers: { s: serverOf(filler(100)) } });
  await agent.ask('Go');
  agent.model = { id: model.id, contextWindow: 4096, stream: (request) => model.stream(request) };
  await agent.ask('Go');
  expect(mock.requests.map((request) => request.tools.length)).toEqual([100, SEARCH.length]);
});

test('so does one whose unknown window the tools overflow', async () => {
  const { agent, mock } = await setUp(
    ['One', 'Two'],
    { servers: { s: serverOf(filler(100)) } },
    { contextWindow: 2000 },
  );
  expect([(await run(agent)).of('retry').length, (await run(agent)).of('retry').length]).toEqual([1, 0]);
  expect(mock.requests.map(names)).toEqual([SEARCH, SEARCH]);
});

test('seventy cached servers cost a short request, and only the one that is called starts', async () => {
  const started = [];
  const source = (name, tools) => ({
    cacheKey: 'seventy',
    load: async () => {
      started.push(name);
      return serverOf(tools, { instructions: `About ${name}. ${'Read this. '.repeat(300)}` });
    },
  });
  const others = Array.from({ length: 69 }, (_, at) => `a-server-with-a-long-name-${at}`);
  const servers = Object.fromEntries(others.map((name) => [name, source(name, filler(8))]));
  servers.shop = source('shop', { refund });
  const warm = new Hub(servers, { patience: 60_000 });
  await warm.ready();
  await warm.close();
  started.length = 0;

  const approve = vi.fn(() => 'once');
  const script = [
    { calls: [call('find_tools', { query: 'refund orders' })] },
    { calls: [call('call_tool', { name: 'shop__refund', arguments: '{"order":"7"}' })] },
    'Done',
  ];
  const { agent, mock } = await setUp(script, { servers, approve });
  const { results } = await run(agent);
  const [first] = mock.requests;
  expect(JSON.stringify(first.body).length).toBeLessThan(10_000);
  expect(names(first)).toEqual(SEARCH);
  for (const name of Object.keys(servers)) expect(first.system).toContain(`- ${name} (`);
  expect(new Set(mock.requests.map(({ system, body }) => JSON.stringify([system, body.tools]))).size).toBe(1);

  expect(JSON.parse(results[0].text.split('\n')[0])).toMatchObject({
    name: 'shop__refund',
    inputSchema: refund.inputSchema,
  });
  expect(results[0].text).toContain('<mcp-server name="shop">\nAbout shop.');
  expect(approve.mock.calls).toMatchObject([[{ call: { server: 'shop', tool: 'refund', arguments: { order: 7 } } }]]);
  expect(results[1].text).toBe('Refunded 7');
  expect(started).toEqual(['shop']);
});

test('instructions that fit stay in the system prompt', async () => {
  const servers = { s: serverOf(filler(200), { instructions: 'Mind the gap.' }) };
  const { agent, mock } = await setUp(['Fine'], { servers });
  await agent.ask('Go');
  expect(mock.requests[0].system).toContain('Mind the gap.');
});

test.each([
  [call('call_tool', { name: 'refund', arguments: { order: 1 } }), 'denied', /approval/],
  [call('refund', { order: 1 }), 'denied', /approval/],
  [call('call_tool', { name: 'refund' }), 'error', /Invalid arguments for refund/],
  [call('call_tool', { name: 'refund', order: 1 }), 'error', /Put order inside "arguments"/],
  [call('call_tool', { name: 'refund', arguments: [1] }), 'error', /must be a JSON object/],
  [call('call_tool', { name: 'refnd' }), 'error', /Did you mean "refund"/],
  [call('call_tool', {}), 'error', /Give "name"/],
  [call('find_tools', {}), 'error', /Give "query"/],
  [call('find_tools', { server: 'shp' }), 'error', /Did you mean "shop"/],
  [call('find_tools', { server: 'shop' }), 'ok', /^refund: Refund an order\n/],
  [call('find_tools', { query: 'zebra' }), 'ok', /No tool matches/],
])('%j', async (made, outcome, text) => {
  const { agent } = await setUp(calling(made), { servers: { shop: serverOf({ refund }) }, maxTools: 0 });
  expect(await run(agent)).toMatchObject({ outcomes: [outcome], text: expect.stringMatching(text) });
});

test('a filter hides tools from the index, from search and from calls', async () => {
  const hub = new Hub({ open: serverOf({ refund }), secret: serverOf({ refund, ...filler(30, 'refund refund') }) });
  onTestFinished(() => hub.close());
  await hub.ready();
  const visible = ({ server }) => server === 'open';
  expect(serverIndex(hub, visible)).toBe('- open (1): refund');
  const { tools } = await findTools(hub, { query: 'secret__refund', limit: 1 }, visible);
  expect(tools.map(({ qualifiedName }) => qualifiedName)).toEqual(['open__refund']);
  await expect(findTools(hub, { server: 'secret' }, visible)).rejects.toThrow(/has tools\.$/);
  expect(unwrapCall(hub, { name: 'refund' }, visible).tool.server).toBe('open');
  expect(() => unwrapCall(hub, { name: 'secret__thing_1' }, visible)).toThrow(/no tool called "secret__thing_1"\.$/);
});

test('the index keeps to its size however many servers there are', async () => {
  const hub = new Hub(Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`server-${at}`, serverOf(filler(1))])));
  onTestFinished(() => hub.close());
  await hub.refresh();
  const index = serverIndex(hub, undefined, 300);
  expect(index.length).toBeLessThanOrEqual(300);
  expect(index).toMatch(/^- server-0 \(1\)\n.*- and \d+ more servers$/s);
});
