import { describe, expect, test } from 'vitest';
import { officialClient } from '../serving/official-clients.js';
import { startScript, until } from '../serving/wire.js';
import { cli, fixture, runCommand } from '../support/command.js';
import { CAPABILITIES, caller, counter, stage, startGateway, TASKS, writeConfig } from './helpers.js';

const handlers = {
  reply: '好',
  onSample: ({ messages }) => ({
    role: 'assistant',
    model: 'm',
    content: { type: 'text', text: `${messages[0].content.text}!` },
  }),
  roots: [{ uri: 'file:///work' }],
};

async function crossEverything(client, { noted }, label) {
  expect(client.server.instructions).toBe(`Instructions of ${label}.`);
  expect(await client.call('ask', { text: '颜色', times: 2 })).toBe('颜色: 好,好');
  expect(await client.call('sample', { text: 'hi' })).toBe('hi!');
  expect(await client.call('roots')).toBe('file:///work');

  const [progress, text] = [[], crypto.randomUUID()];
  await client.call('chatter', { text }, { onprogress: (step) => progress.push(step) });
  expect(progress).toMatchObject([{ progress: 1, total: 2, message: text }]);
  expect(client.logs).toEqual([text]);

  const argument = { name: 'name', value: 'L' };
  const { completion } = await client.complete({ ref: { type: 'ref/prompt', name: 'greet' }, argument });
  expect(completion.values).toEqual([`L-${label}`]);
  expect((await client.readResource({ uri: 'page://7' })).contents[0].text).toBe(`page://7 of ${label}`);

  const heard = new Set();
  const filter = { toolsListChanged: true, resourceSubscriptions: ['note://shared'] };
  await client.subscribe(filter, (method, params) => heard.add(params.uri ?? method));
  await client.call('touch');
  await client.call('grow', { text });
  await expect.poll(() => heard).toEqual(new Set(['note://shared', 'notifications/tools/list_changed']));
  expect(await client.toolNames()).toContain(text);

  const stop = new AbortController();
  const hanging = client.call('hang', { text }, { signal: stop.signal }).catch(() => {});
  await noted(`waiting ${text}`);
  stop.abort();
  await Promise.all([hanging, noted(`cancelled ${text}`)]);
}

describe.each([
  ['modern', 'stdio', [{}, { era: 'legacy' }]],
  ['legacy', 'stdio', [{}, { era: 'legacy' }]],
  ['modern', 'http', [{ transport: 'sse' }]],
  ['legacy', 'http', [{}]],
  ['legacy', 'sse', [{ transport: 'sse' }]],
])('a %s server on %s', (era, transport, callers) => {
  test.each(callers)('loses nothing for an HTTP caller with %j', async (kind) => {
    const scene = stage();
    const gateway = await startGateway({
      one: transport === 'stdio' ? scene.local(era) : await scene.remote(era, transport),
    });
    const url = kind.transport ? new URL('/sse', gateway.url).href : gateway.url;
    await crossEverything(await caller(url, { ...handlers, ...kind }), scene, era);
  });
});

test.each([
  ['legacy', undefined],
  ['modern', 'legacy'],
])('on stdio, a %s server loses nothing for a caller of the other era', async (era, callerEra) => {
  const scene = stage();
  const args = [cli, 'serve', '--config', writeConfig({ one: scene.local(era) })];
  const oddities = [];
  const onOddity = (oddity) => oddities.push(oddity);
  const client = await caller({ command: process.execPath, args }, { ...handlers, era: callerEra, onOddity });
  await crossEverything(client, scene, era);
  expect(oddities).toEqual([]);
});

test('the official clients get their questions from servers of both eras', async () => {
  const { local } = stage();
  const { url } = await startGateway({ a: local('modern'), b: local('legacy') }, { args: ['--no-auth'] });
  for (const [kind, transport] of [
    ['v1', 'http'],
    ['v1', 'sse'],
    ['v2', 'http'],
    ['v2 modern', 'http'],
  ]) {
    const { client, call } = await officialClient(kind, transport, url);
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('b__sample');
    expect([await call('a__sample', { text: 'x' }), await call('b__sample', { text: 'x' })]).toEqual([
      'hello',
      'hello',
    ]);
  }
});

test('an editor on stdio gives its roots to a server that asks for them outside any call', async () => {
  const [{ folder }, other] = [stage(), stage()];
  const filesystem = fixture('../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
  const config = writeConfig({ files: { command: process.execPath, args: [filesystem, other.folder] } });
  const roots = [{ uri: `file://${folder}` }];
  const client = await caller(
    { command: process.execPath, args: [cli, 'serve', '--config', config] },
    { roots, era: 'legacy' },
  );
  await expect.poll(() => client.call('list_allowed_directories')).toContain(folder);

  const remote = await (
    await startGateway({ files: { command: process.execPath, args: [filesystem, other.folder] } })
  ).client({ roots });
  expect(await remote.call('list_allowed_directories')).toContain(other.folder);
});

test.each(['modern', 'legacy'])('unknown fields, methods and big integers cross a %s server exactly', async (era) => {
  const mirror = { command: process.execPath, args: [fixture('gateway-mirror.mjs'), era] };
  const gateway = await startGateway({ mirror });
  for (const client of [await gateway.client(), await gateway.client({ era: 'legacy' })]) {
    expect((await client.listTools()).tools[0]).toMatchObject({ name: 'mirror', 'x-vendor': 9007199254740993n });
    const sent = { name: 'mirror', arguments: { id: -12345678901234567891n }, extra: [1], _meta: { 'x/y': 2 } };
    expect(await client.callTool(sent)).toMatchObject({ 'x-request': { params: sent } });
    expect(await client.request('vendor/status', { a: 1 })).toMatchObject({ 'x-request': { params: { a: 1 } } });
  }
  expect((await gateway.raw('ping')).status).toBe(404);
});

test('several servers have qualified names, and URIs that do not collide', async () => {
  const { local } = stage();
  const gateway = await startGateway({
    a: local('modern'),
    乙: local('legacy'),
    broken: { command: 'no-such-program' },
  });
  const client = await gateway.client();
  const b = (uri) => `tooldock:${encodeURIComponent('乙')}:${uri}`;
  expect(await client.toolNames()).toEqual(expect.arrayContaining(['a__echo', '乙__echo']));
  expect((await client.getPrompt({ name: '乙__greet', arguments: { name: 'Li' } })).messages[0].content.text).toBe(
    'legacy greets Li',
  );
  expect(client.server.instructions).toBe('## a\nInstructions of modern.\n\n## 乙\nInstructions of legacy.');

  const uris = (await client.listResources()).resources.map(({ uri }) => uri);
  expect(uris).toEqual(['tooldock:a:note://shared', 'note://modern', b('note://shared'), 'note://legacy']);
  const templates = (await client.listResourceTemplates()).resourceTemplates.map(({ uriTemplate }) => uriTemplate);
  expect(templates).toEqual(['tooldock:a:page://{id}', b('page://{id}')]);
  for (const [uri, text] of [
    [uris[0], 'note://shared of modern'],
    [uris[3], 'note://legacy of legacy'],
    [b('page://7'), 'page://7 of legacy'],
  ]) {
    expect((await client.readResource({ uri })).contents).toMatchObject([{ uri, text }]);
  }
  await expect(client.readResource({ uri: 'note://shared' })).rejects.toThrow('There is no resource');
  expect((await client.callTool({ name: '乙__link' })).content.map(({ uri }) => uri)).toEqual(uris.slice(2));
  const ref = { type: 'ref/resource', uri: templates[1] };
  expect((await client.complete({ ref, argument: { name: 'id', value: '7' } })).completion.values).toEqual([
    '7-legacy',
  ]);

  const heard = [];
  await client.subscribe({ resourceSubscriptions: [uris[0], uris[2]] }, (_, { uri }) => heard.push(uri));
  await client.call('乙__touch');
  await expect.poll(() => heard).toEqual([uris[2]]);

  await expect(client.call('乙__crash')).rejects.toThrow('乙 stopped');
  await until(async () => (await client.call('乙__touch')) && heard.length > 1);
});

test('a task belongs to its caller, and an older caller gets its result', async () => {
  const scene = stage();
  const tokens = { other: 'token-of-another' };
  const gateway = await startGateway({ one: scene.local('modern') }, { gateway: { tokens, maxTasks: 1 } });
  const _meta = { [CAPABILITIES]: TASKS };
  const job = { name: 'job', arguments: { text: 'slow', wait: scene.gate('go') }, _meta };
  const client = await gateway.client({ reply: 'yes' });
  const { taskId } = await client.send('tools/call', job);
  const other = await gateway.client({ token: tokens.other });
  for (const method of ['tasks/get', 'tasks/cancel', 'tasks/update']) {
    await expect(other.send(method, { taskId })).rejects.toThrow('There is no task');
  }
  expect((await other.subscribe({ taskIds: [taskId] }, () => {})).granted).toEqual({});
  await expect(client.send('tools/call', job)).rejects.toThrow('maxTasks');

  const states = [];
  await client.subscribe({ taskIds: [taskId] }, (_, task) => states.push(task));
  scene.open('go');
  await expect
    .poll(() => states.at(-1))
    .toMatchObject({ taskId, status: 'completed', result: { content: [{ text: 'slow' }] } });

  expect(await client.call('job', { text: 'new', times: 1 })).toBe('new: yes');
  const older = await gateway.client({ reply: 'ja', era: 'legacy' });
  expect(await older.call('job', { text: 'old', times: 1 })).toBe('old: ja');
});

test.each(['stdio', 'http'])(
  "a task's id does not lead to another's once a server on %s counts anew",
  async (transport) => {
    const one = transport === 'stdio' ? counter : { url: (await startScript([...counter.args, 'http'])).url };
    const gateway = await startGateway({ one }, { gateway: { tokens: { other: 'token-of-another' } } });
    const [first, next] = [await gateway.client(), await gateway.client({ token: 'token-of-another' })];
    const [lost, ended] = [await first.send('vendor/task', { owner: 'first' }), await first.send('vendor/task')];
    expect(await first.send('tasks/get', lost)).toMatchObject({ status: 'working', statusMessage: 'first' });
    await first.send('tasks/cancel', ended);
    expect(await first.send('tasks/get', ended)).toMatchObject({ status: 'cancelled' });

    await first.send('vendor/restart').catch(() => {});
    const [own] = [await next.send('vendor/task', { owner: 'next' }), await next.send('vendor/task')];
    expect(await first.send('tasks/get', lost)).toMatchObject({
      status: 'failed',
      statusMessage: expect.stringContaining('no longer has it'),
    });
    await expect(first.send('tasks/get', ended)).rejects.toThrow('There is no task');
    await first.send('tasks/cancel', lost);
    expect(await next.send('tasks/get', own)).toMatchObject({ status: 'working', statusMessage: 'next' });
  },
);

test("fields that are named like the hub's own cross too, and a malformed question names its server", async () => {
  const client = await (await startGateway({ counter })).client();
  const own = { server: 'its own', qualifiedName: 7 };
  expect([(await client.listTools()).tools, (await client.listResources()).resources]).toMatchObject([[own], [own]]);
  const result = { resultType: 'input_required', inputRequests: { a: null } };
  await expect(client.send('vendor/say', { result })).rejects.toThrow('counter gave an answer that could not be used');
});

test('with --search, a tool can be called as soon as it is added', async () => {
  const client = await (await startGateway({ one: stage().local('legacy') }, { args: ['--search'] })).client();
  for (const text of ['a', 'b', 'c']) {
    await client.call('call_tool', { name: 'grow', arguments: { text } });
    expect(await client.call('call_tool', { name: text })).toBe('grown');
  }
});

test('a bundled server is served under its own names', async () => {
  const { stdout } = await runCommand([
    'call',
    '--stdio',
    `"${process.execPath}" "${cli}" serve calculator`,
    'add',
    'a=1',
    'b=2',
  ]);
  expect(stdout).toBe('3\n');
});
