import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { root, startNode } from '../support/command.js';
import { clientOf, textOf } from './helpers.js';

const example = (name) => join(root, 'examples', name);
const onStdio = (name) => ({ command: process.execPath, args: [example(name)] });

async function onHttp(name) {
  const { child, output } = startNode([example(name), '0']);
  onTestFinished(() => void child.kill());
  await expect.poll(() => output.stdout).toMatch(/\/mcp\n/);
  return { url: output.stdout.trim() };
}

test.each([
  ['stdio', onStdio],
  ['HTTP', onHttp],
])('server.mjs serves %s', async (_transport, reach) => {
  const client = await clientOf(await reach('server.mjs'));
  expect(textOf(await client.callTool({ name: 'add', arguments: { a: 1, b: 2 } }))).toBe('3');
  expect((await client.readResource({ uri: 'square://12' })).contents[0].text).toBe('144');
  const { messages } = await client.getPrompt({ name: 'explain', arguments: { sum: '1 + 2' } });
  expect(messages[0].content.text).toContain('1 + 2');
});

test.each(['modern', 'legacy'])('notes-server.mjs works in the %s era', async (era) => {
  const [logged, heard] = [[], []];
  const client = await clientOf(onStdio('notes-server.mjs'), {
    era,
    onElicit: ({ message }) => ({ action: 'accept', content: { code: message.split(' ')[1] } }),
    onStderr: (line) => logged.push(line),
  });
  const call = async (name, args = {}) => textOf(await client.callTool({ name, arguments: args }));
  await client.subscribe({ resourceSubscriptions: ['note://plan'], resourcesListChanged: true }, (...news) =>
    heard.push(news),
  );

  await call('save', { title: 'plan', text: 'Go home' });
  await expect.poll(() => JSON.stringify(heard)).toContain('note://plan');
  await expect.poll(() => JSON.stringify(heard)).toContain('list_changed');
  expect((await client.readResource({ uri: 'note://plan' })).contents[0].text).toBe('Go home');
  expect(await call('count_words')).toBe('{"words":5}');
  expect(await call('delete', { title: 'plan' })).toBe('Deleted');
  expect((await client.listResources()).resources).toMatchObject([{ name: 'shopping' }]);
  await expect.poll(() => logged.join()).toMatch(/tools\/call took \d+ ms/);
});
