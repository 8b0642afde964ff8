// Clients that can answer questions and have roots, on stdio and side by side.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../serving/wire.js';
import { fixture, scratch } from '../support/command.js';
import { bearer, caller, onStdio, stage, startGateway } from './helpers.js';

const official = (name, ...args) => ({
  command: process.execPath,
  args: [fixture(`../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});

test.each(['modern', 'legacy'])("a %s editor's calls and completions on stdio run together", async (era) => {
  const scene = stage();
  const editor = await caller(onStdio({ one: scene.local('legacy') }), { reply: 'ok', era });
  const calls = ['a', 'b', 'c'].map((text) => editor.call('ask', { text, wait: scene.gate('go') }));
  await Promise.all(['a', 'b', 'c'].map((text) => scene.noted(`waiting ${text}`)));
  const typed = { ref: { type: 'ref/prompt', name: 'greet' }, argument: { name: 'name', value: 'L' } };
  expect((await editor.complete(typed)).completion.values).toEqual(['L-legacy']);
  scene.open('go');
  expect(await Promise.all(calls)).toEqual(['a: ok', 'b: ok', 'c: ok']);
  expect(editor.asked.sort()).toEqual(['a', 'b', 'c']);
});

test('a turn takes in all the calls that an editor had waiting', async () => {
  const scene = stage();
  const gateway = await startGateway({ one: scene.local('legacy') });
  const [first, a, b] = await Promise.all([0, 1, 2].map(() => gateway.client({ reply: 'ok', era: 'legacy' })));
  const calls = [first.call('chatter', { text: 'first', wait: scene.gate('first') })];
  await scene.noted('waiting first');
  for (const [at, editor] of [a, b, a].entries()) {
    calls.push(editor.call('chatter', { text: `${at}`, wait: scene.gate('go') }));
    await until(async () => (await gateway.get('/metrics', bearer())).text.includes(`queue{server="one"} ${at + 1}`));
  }
  scene.open('first');
  await Promise.all([scene.noted('waiting 0'), scene.noted('waiting 2')]);
  expect(scene.journal()).not.toContain('waiting 1');
  scene.open('go');
  expect(await Promise.all(calls)).toEqual(['first', '0', '1', '2']);
});

test("a file server follows the editor's roots when they change", async () => {
  const [before, after] = [scratch(), scratch()];
  let folder = before;
  const editor = new Client({ name: 'editor', version: '1' }, { capabilities: { roots: { listChanged: true } } });
  editor.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: `file://${folder}` }] }));
  await editor.connect(new StdioClientTransport(onStdio({ files: official('filesystem', scratch()) })));
  onTestFinished(() => editor.close());
  const allowed = async () => (await editor.callTool({ name: 'list_allowed_directories' })).content[0].text;
  await expect.poll(allowed, { timeout: 20_000 }).toContain(before);
  folder = after;
  await editor.sendRootsListChanged();
  await expect.poll(allowed, { timeout: 20_000 }).toContain(after);
  expect(await allowed()).not.toContain(before);
});

test('a server that remembers roots asks an HTTP editor anew once that reports a change', async () => {
  const { url } = await startGateway({ one: official('everything') }, { args: ['--no-auth'] });
  let uri = 'file:///before';
  const editor = new Client({ name: 'editor', version: '1' }, { capabilities: { roots: { listChanged: true } } });
  editor.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri }] }));
  await editor.connect(new StreamableHTTPClientTransport(new URL(url)));
  onTestFinished(() => editor.close());
  const seen = async () => (await editor.callTool({ name: 'get-roots-list' })).content[0].text.match(/file:\S+/g);
  expect(await seen()).toEqual(['file:///before']);
  uri = 'file:///after';
  await editor.sendRootsListChanged();
  expect(await seen()).toEqual(['file:///after']);
});

test('no call of an editor overtakes the first offer of its roots', async () => {
  const [own, configured] = [scratch(), scratch()];
  const editor = await caller(onStdio({ files: official('filesystem', configured) }), {
    roots: [{ uri: `file://${own}` }],
    era: 'legacy',
  });
  const answers = await Promise.all([0, 1, 2, 3].map(() => editor.call('list_allowed_directories')));
  expect(answers).toEqual(Array(4).fill(expect.stringContaining(own)));
});

test("a server that remembers roots does not show one editor's to another with the same token", async () => {
  const gateway = await startGateway({ one: official('everything') });
  const a = await gateway.client({ roots: [{ uri: 'file:///of-a' }], era: 'legacy' });
  const b = await gateway.client({ roots: [{ uri: 'file:///of-b' }] });
  const plain = await gateway.client();
  const seenBy = async (client) => (await client.call('get-roots-list')).match(/of-\w/g);
  const seen = [];
  for (const client of [a, b, plain, a]) seen.push(await seenBy(client));
  expect(seen).toEqual([['of-a'], ['of-b'], null, ['of-a']]);
});

test('a gateway behind another does not take its callers for one editor', async () => {
  const [scene, folder] = [stage(), scratch()];
  const gateway = await startGateway({
    inner: onStdio({ one: scene.local('legacy'), files: official('filesystem', folder) }),
  });
  const roots = [{ uri: `file://${scratch()}` }];
  const callers = await Promise.all([0, 1, 2].map((at) => gateway.client({ reply: `r${at}`, roots })));
  const calls = callers.map((each, at) => each.call('one__ask', { text: `q${at}`, wait: 150 - 70 * at }));
  expect(await Promise.all(calls)).toEqual(['q0: r0', 'q1: r1', 'q2: r2']);
  expect(await callers[0].call('files__list_allowed_directories')).toContain(folder);
});

test.each([
  ['legacy', 'legacy'],
  ['legacy', 'modern'],
  ['modern', 'legacy'],
])('after SIGTERM, a %s editor can still answer a %s server', async (era, serverEra) => {
  const gateway = await startGateway({ one: stage().local(serverEra) });
  const reply = async () => {
    gateway.child.kill('SIGTERM');
    await until(async () => (await gateway.get('/readyz')).text.includes('draining'));
    return `late ${(await gateway.raw('tools/call', { name: 'echo' })).status}`;
  };
  const editor = await gateway.client({ era, reply });
  expect(await editor.call('ask', { text: 'q' })).toBe('q: late 503');
  expect((await gateway.done).status).toBe(0);
});

test('a link to visit is put only to a caller that can open one', async () => {
  const mirror = { command: process.execPath, args: [fixture('gateway-mirror.mjs'), 'legacy'] };
  const { last } = await (await startGateway({ mirror })).raw('vendor/link');
  expect(last.error).toMatchObject({ code: -32021, data: { requiredCapabilities: { elicitation: { url: {} } } } });
});

test('a URI that several servers have is refused with the forms that the caller may use', async () => {
  const { local } = stage();
  const tokens = { some: { token: 'token-of-some', servers: ['a', 'b'] } };
  const gateway = await startGateway(
    { a: local('modern'), b: local('modern'), c: local('modern') },
    { gateway: { tokens } },
  );
  const { last } = await gateway.raw('resources/read', { uri: 'note://shared' }, 'token-of-some');
  expect(last.error.message).toMatch(/server: "tooldock:a:note:\/\/shared" or "tooldock:b:note:\/\/shared"\.$/);
});
