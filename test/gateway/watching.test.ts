// Subscriptions through the gateway: those that cannot be had, and those that must last.
import { expect, test, vi } from 'vitest';
import { openSession, until } from '../serving/wire.js';
import { fixture } from '../support/command.js';
import { bearer, stage, startGateway } from './helpers.js';

test.each([true, false])(
  'an older caller is told when a resource cannot be watched (listening: %s)',
  async (listening) => {
    const { local } = stage();
    const { url } = await startGateway({ a: local('modern'), b: local('legacy') });
    const session = await openSession(url, { headers: bearer() });
    if (listening) await session.listen();
    const subscribe = async (uri) => (await session.ask('resources/subscribe', { uri })).last;
    expect(await subscribe('nowhere://1')).toMatchObject({ error: { code: -32002, data: { uri: 'nowhere://1' } } });
    expect(await subscribe('note://legacy')).toMatchObject({ result: {} });
  },
);

test('a subscription lasts when a reload gives its URI to another server too', async () => {
  const { local } = stage();
  const gateway = await startGateway({ a: local('legacy') });
  const session = await openSession(gateway.url, { headers: bearer() });
  const { messages } = await session.listen();
  await session.ask('resources/subscribe', { uri: 'note://shared' });
  await gateway.rewrite({ a: local('legacy'), b: local('modern') });
  await session.ask('resources/list');
  await session.ask('resources/subscribe', { uri: 'note://legacy' });
  await session.ask('tools/call', { name: 'a__touch' });
  await expect.poll(() => messages.flatMap(({ params }) => params?.uri ?? [])).toEqual(['note://shared']);
});

test('a watched server is started, and neither stopped for being idle nor left down', async () => {
  const gateway = await startGateway({ one: stage().local('legacy', { idleTimeout: '50ms' }) });
  const processes = (count) =>
    until(async () => (await gateway.metrics()).includes(`processes{server="one"} ${count}`));
  const client = await gateway.client();
  await client.listResources();
  await processes(0);
  const subscription = await client.subscribe({ resourceSubscriptions: ['note://shared'] }, () => {});
  await processes(1);
  const { pid } = await client.inspect();
  // This process stops when idle, and so shows that the other has been idle for as long.
  const other = await startGateway({ one: stage().local('legacy', { idleTimeout: '50ms' }) });
  await (await other.client()).inspect();
  await until(async () => (await other.metrics()).includes('processes{server="one"} 0'));
  expect((await client.inspect()).pid).toBe(pid);

  await expect(client.call('crash')).rejects.toThrow('one stopped');
  await processes(1);
  subscription.close();
  await processes(0);
});

test("a token's own process is started again for its subscription after a reload", async () => {
  const { local } = stage();
  const gateway = await startGateway({ one: local('modern', { processPerToken: true }) });
  await (await gateway.client()).subscribe({ resourceSubscriptions: ['note://shared'] }, () => {});
  await gateway.rewrite({ one: local('modern', { processPerToken: true, env: { LABEL: 'new' } }) });
  await expect.poll(gateway.metrics).toContain('tooldock_server_processes{server="one"} 2');
});

test('a watched server that a reload removes is stopped', async () => {
  const gateway = await startGateway({ one: stage().local('modern') });
  const client = await gateway.client();
  await client.subscribe({ resourceSubscriptions: ['note://shared'] }, () => {});
  const { pid } = await client.inspect();
  await gateway.rewrite({});
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 30_000);
});

test('an update keeps its unknown fields, and other news on its subscription is not taken for one', async () => {
  const gateway = await startGateway({ one: { command: process.execPath, args: [fixture('gateway-noisy.mjs')] } });
  const [client, heard] = [await gateway.client(), []];
  await client.subscribe({ resourceSubscriptions: ['note://a', 'note://b'] }, (_, params) => heard.push(params));
  await client.send('vendor/noise', { uri: 'note://b' });
  await expect.poll(() => heard).toMatchObject([{ uri: 'note://b', 'x-revision': 2 }]);
});

test("a reload that changes a token's tools tells its editors", async () => {
  const [servers, token] = [{ one: stage().local('modern') }, 'token-of-some'];
  const gateway = await startGateway(servers, { gateway: { tokens: { some: { token, tools: ['echo'] } } } });
  const [client, heard] = [await gateway.client({ token }), []];
  await client.toolNames();
  await client.subscribe({ toolsListChanged: true }, (method) => heard.push(method));
  await gateway.rewrite(servers, { tokens: { some: { token, tools: ['ask'] } } });
  await expect.poll(() => heard).toEqual(['notifications/tools/list_changed']);
  expect(await client.toolNames()).toEqual(['ask']);
});
