import { join } from 'node:path';
import { connect } from 'tooldock';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { root } from '../support/command.js';
import { textOf } from '../support/odd.js';

let client;
beforeAll(async () => {
  const script = join(root, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  client = await connect(
    { command: process.execPath, args: [script] },
    {
      roots: [{ uri: 'file:///my-project', name: 'mine' }],
      onSample: () => ({ role: 'assistant', model: 'test', content: { type: 'text', text: 'a sampled reply' } }),
      onElicit: () => ({ action: 'accept', content: { name: 'Ada' } }),
    },
  );
});
afterAll(() => client.close());

const allText = async (name, args = {}) => JSON.stringify((await client.callTool({ name, arguments: args })).content);

test('tools: text, images, structured content and progress', async () => {
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('get-sum');
  expect(await textOf(client, 'get-sum', { a: 2, b: 40 })).toContain('42');
  expect(await allText('get-tiny-image')).toContain('image/png');
  const structured = await client.callTool({ name: 'get-structured-content', arguments: { location: 'Chicago' } });
  expect([typeof structured.structuredContent.temperature, structured._meta]).toEqual(['number', undefined]);
  const seen = [];
  await textOf(
    client,
    'trigger-long-running-operation',
    { duration: 0.1, steps: 2 },
    { onprogress: (p) => seen.push(p) },
  );
  expect(seen.map(({ progress }) => progress)).toEqual([1, 2]);
});

test('resources, templates, prompts and completion', async () => {
  const { resources } = await client.listResources();
  expect((await client.readResource({ uri: resources[0].uri })).contents[0].text).toMatch(/\w/);
  expect((await client.listResourceTemplates()).resourceTemplates.length).toBeGreaterThan(0);
  expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain('args-prompt');
  const prompt = await client.getPrompt({ name: 'args-prompt', arguments: { city: '杭州' } });
  expect(prompt.messages[0].content.text).toContain('杭州');
  const ref = { type: 'ref/prompt', name: 'completable-prompt' };
  const { completion } = await client.complete({ ref, argument: { name: 'department', value: 'Eng' } });
  expect(completion.values).toEqual(['Engineering']);
});

test('sampling, elicitation and roots', async () => {
  expect(await allText('trigger-sampling-request', { prompt: 'hello' })).toContain('a sampled reply');
  expect(await allText('trigger-elicitation-request')).toContain('Ada');
  expect(await allText('get-roots-list')).toContain('file:///my-project');
});

test('a resource subscription', async () => {
  const [{ uri }] = (await client.listResources()).resources;
  const updates = [];
  using subscription = await client.subscribe({ resourceSubscriptions: [uri] }, (_, params) =>
    updates.push(params.uri),
  );
  expect(subscription.granted).toEqual({ resourceSubscriptions: [uri] });
  await textOf(client, 'toggle-subscriber-updates');
  await expect.poll(() => updates).toContain(uri);
});

test('a tool that runs only as a 2025-11-25 task', async () => {
  await client.listTools();
  expect(await textOf(client, 'simulate-research-query', { topic: 'tides' })).toContain('tides');
});
