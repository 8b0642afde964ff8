// What an older server says beside its answers: logs, a vendor's notifications, and that a link was visited.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { connect } from 'tooldock';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openSession, rpc, startScript, until } from '../serving/wire.js';
import { bearer, browsingEditor, herald, onStdio, startGateway } from './helpers.js';

const remoteHerald = async () => ({ url: (await startScript([...herald.args, 'http'])).url });
const visitOf = (elicitationId) => ({ method: 'notifications/elicitation/complete', params: { elicitationId } });
const logOf = (level, data) => ({ method: 'notifications/message', params: { level, data } });
const newsOf = (text) => ({ method: 'notifications/vendor/news', params: { text } });

describe.each([
  ['stdio', () => herald],
  ['HTTP', remoteHerald],
])('links of a server on %s', (_, target) => {
  test('an older caller gets the error with its links, and alone hears that one was visited', async () => {
    const { url } = await startGateway({ one: await target() });
    const [owner, other] = [await browsingEditor(url), await browsingEditor(url)];
    await expect(owner.call('guarded', 'mine')).rejects.toMatchObject({
      code: -32042,
      elicitations: [{ elicitationId: 'mine', url: 'https://example.com/mine' }],
    });
    await other.call('visit', 'mine');
    await expect.poll(() => owner.heard).toEqual([visitOf('mine')]);
    expect(await owner.call('guarded', 'mine')).toBe('in after 2');

    expect(await other.call('pay', 'yours')).toBe('accept');
    await expect.poll(() => other.heard).toEqual([visitOf('yours')]);
    expect(owner.heard).toHaveLength(1);
  });

  test('a current caller is asked to visit them, and its call is then sent again', async () => {
    const gateway = await startGateway({ one: await target() });
    const [browser, heard] = [await gateway.client(), []];
    const onElicit = async ({ url }) => {
      await browser.call('visit', { text: url.split('/').at(-1) });
      return { action: 'accept' };
    };
    const client = await gateway.client({ onElicit, onNotification: (method) => heard.push(method) });
    expect([await client.call('guarded', { text: 'mine' }), heard]).toEqual(['in after 2', []]);
  });
});

test('a link keeps a key that the server put in it', async () => {
  const { url } = await startGateway({ one: { ...herald, env: { APP_KEY: 'app-123456' } } });
  const call = (await browsingEditor(url)).call('guarded', 'app-123456');
  await expect(call).rejects.toMatchObject({ elicitations: [{ url: 'https://example.com/app-123456' }] });
});

test('an id that two callers were given is reported to neither', async () => {
  const { url } = await startGateway({ herald });
  const editors = [await browsingEditor(url), await browsingEditor(url)];
  for (const editor of editors) await expect(editor.call('guarded', 'same')).rejects.toThrow('Log in first');
  await editors[0].call('visit', 'same');
  for (const [at, editor] of editors.entries()) {
    await editor.call('pay', `own-${at}`);
    await expect.poll(() => editor.heard).toEqual([visitOf(`own-${at}`)]);
  }
});

test('a caller with no listening stream hears of a visit on the stream of its call', async () => {
  const { url } = await startGateway({ herald });
  const session = await openSession(url, { headers: bearer(), capabilities: { elicitation: { url: {} } } });
  const stream = await session.post(rpc(1, 'tools/call', { name: 'pay', arguments: { text: 'x' } }));
  await session.post({ jsonrpc: '2.0', id: (await until(() => stream.messages[0])).id, result: { action: 'accept' } });
  expect((await stream.done).messages.slice(1)).toMatchObject([visitOf('x'), { id: 1 }]);
});

test("an editor on stdio hears logs at its level and a vendor's news, also between calls", async () => {
  const [editor, heard] = [new Client({ name: 'editor', version: '1' }), []];
  editor.fallbackNotificationHandler = async ({ method, params }) => void heard.push({ method, params });
  await editor.connect(new StdioClientTransport(onStdio({ herald: { ...herald, env: { PLACE: 'vault-no-7' } } })));
  onTestFinished(() => editor.close());
  await editor.callTool({ name: 'now', arguments: { text: 'a' } });
  await editor.callTool({ name: 'later', arguments: { text: 'b' } });
  await expect.poll(() => heard).toEqual([logOf('error', 'a'), newsOf('a'), logOf('error', 'b'), newsOf('b')]);
  heard.length = 0;
  await editor.setLoggingLevel('debug');
  await editor.callTool({ name: 'later', arguments: { text: 'vault-no-7' } });
  await expect
    .poll(() => heard)
    .toEqual([logOf('debug', '[secret]'), logOf('error', '[secret]'), newsOf('vault-no-7')]);
});

test.each([
  ['stdio', () => herald, []],
  ['HTTP', remoteHerald, [newsOf('b')]],
])("over HTTP, the news of a server on %s reaches a caller only on its call's own stream", async (_, target, news) => {
  const gateway = await startGateway({ one: await target() });
  const editor = await browsingEditor(gateway.url);
  await editor.call('later', 'a');
  await until(() => gateway.output.stderr.includes('error: a'));
  await editor.call('now', 'b');
  expect(editor.heard).toEqual([logOf('error', 'b'), ...news]);
});

test('onNotification gets what no request or subscription listens for', async () => {
  const [general, own] = [[], []];
  const client = await connect(herald, { onNotification: (method, params) => general.push({ method, params }) });
  onTestFinished(() => client.close());
  const onNotification = (method, params) => own.push({ method, params });
  await client.callTool({ name: 'now', arguments: { text: 'a' } }, { onNotification });
  await client.callTool({ name: 'later', arguments: { text: 'b' } });
  await expect.poll(() => general).toEqual([logOf('debug', 'b'), logOf('error', 'b'), newsOf('b')]);
  expect(own).toEqual([logOf('debug', 'a'), logOf('error', 'a'), newsOf('a')]);
});
