import { expect, test } from 'vitest';
import { INTERVIEW, officialClient } from './official-clients.js';
import { startWorkshop } from './wire.js';

test.each([
  ['v1', 'stdio'],
  ['v1', 'http'],
  ['v1', 'sse'],
  ['v2', 'stdio'],
  ['v2', 'http'],
  ['v2', 'sse'],
  ['v2 modern', 'stdio'],
  ['v2 modern', 'http'],
])('the official client %s uses the server over %s', async (kind, transport) => {
  const { client, call, heard } = await officialClient(kind, transport, (await startWorkshop()).url);
  expect(client.getServerVersion()).toMatchObject({ name: 'workshop' });
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('add');
  expect(await call('add', { a: 1, b: 2 })).toBe('3');
  expect(await call('locate', { region: '北京' })).toBe('北京');
  expect((await client.readResource({ uri: 'file:///plan' })).contents[0].text).toBe('Measure twice.');
  expect((await client.getPrompt({ name: 'brief' })).messages[0].content.text).toBe('Build a chair.');
  await expect(client.readResource({ uri: 'file:///none' })).rejects.toThrow('file:///none');
  expect(await call('interview')).toBe(INTERVIEW);

  const stop = new AbortController();
  await expect(call('wait', { name: 'a' }, { signal: stop.signal, onprogress: () => stop.abort() })).rejects.toThrow();
  await expect.poll(async () => JSON.parse(await call('seen')).cancelled).toEqual(['a']);

  if (kind === 'v2 modern') await client.listen({ toolsListChanged: true, resourceSubscriptions: ['file:///plan'] });
  else await client.subscribeResource({ uri: 'file:///plan' });
  await call('touch', { uri: 'file:///plan' });
  await call('grow', { name: 'saw' });
  await expect.poll(() => heard).toEqual(['notifications/resources/updated', 'notifications/tools/list_changed']);
});

test('a client that answers pings outlives the idle limit', async () => {
  let answers = 0;
  const onMessage = (direction, message) => direction === 'to-server' && message.result && answers++;
  const { url } = await startWorkshop({ sessionIdleTimeout: 1500, onMessage });
  const { call } = await officialClient('v1', 'http', url);
  await expect.poll(() => answers).toBeGreaterThanOrEqual(2);
  expect(await call('add', { a: 1, b: 2 })).toBe('3');
});
