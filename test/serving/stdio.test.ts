import { expect, onTestFinished, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/platform/json.js';
import { fixture, startNode } from '../support/command.js';
import { hello, META, modern, rpc, textOf, tool, until } from './wire.js';

function start(options = {}) {
  const server = startNode([fixture('serve-workshop.mjs'), JSON.stringify(options)], { keepInput: true });
  onTestFinished(() => void server.child.kill('SIGKILL'));
  const messages = () =>
    server.output.stdout
      .split('\n')
      .slice(options.banner ? 1 : 0, -1)
      .map((line) => parseJson(line));
  const write = (...all) =>
    server.child.stdin.write(all.map((one) => `${typeof one === 'string' ? one : stringifyJson(one)}\n`).join(''));
  const find = (matches) => until(() => messages().find(matches));
  const end = async () => {
    server.child.stdin.end();
    expect((await server.done).status).toBe(0);
    return messages();
  };
  return { ...server, write, find, end, answerTo: (id) => find((m) => m.id === id && !m.method) };
}
const call = (id, name, args?, meta?) => rpc(id, 'tools/call', tool(name, args, meta));
const cancel = (requestId) => rpc(undefined, 'notifications/cancelled', { requestId });

test('one process answers both eras, each in its own form, with big integers exact', async () => {
  const server = start();
  const big = 9007199254740993n;
  server.write(modern(1, 'server/discover'), hello(), call(big, 'echo', { big, text: '中' }));
  server.write(modern(3, 'tools/call', tool('add', { a: 1, b: 2 })));
  const all = await server.end();
  const resultOf = (id) => all.find((message) => message.id === id).result;
  expect(resultOf(1).supportedVersions).toEqual(['2026-07-28']);
  expect(resultOf(0)).toMatchObject({ protocolVersion: '2025-11-25', instructions: 'Mind the saw.' });
  expect(resultOf(0).serverInfo).toEqual({ name: 'workshop', version: '1.2.3' });
  expect(resultOf(big).structuredContent).toEqual({ big, text: '中' });
  expect(resultOf(big)).not.toHaveProperty('resultType');
  expect(resultOf(3)).toMatchObject({ resultType: 'complete', content: [{ text: '3' }] });
});

test('each bad message gets its error, and the server goes on', async () => {
  const server = start({ maxMessageBytes: 2000, maxDepth: 10 });
  const cases = [
    ['{"jsonrpc":', null, -32700],
    ['null', null, -32600],
    ['[]', null, -32600],
    [{ id: 1, method: 'ping' }, 1, -32600],
    [rpc(2, 7), 2, -32600],
    [rpc({}, 'ping'), null, -32600],
    [rpc(null, 'ping'), null, -32600],
    [rpc(3, 'ping', 'text'), 3, -32600],
    [rpc(4, 'tools/call', [1]), 4, -32602],
    [modern(5, 'no/such'), 5, -32601],
    [modern(6, 'ping'), 6, -32601],
    [rpc(7, 'server/discover'), 7, -32602],
    [modern(8, 'tools/list', { _meta: { 'io.modelcontextprotocol/protocolVersion': '2099-01-01' } }), 8, -32022],
    [call(9, 'echo', { text: 'x'.repeat(3000) }), 9, -32600, 'maxMessageBytes'],
    [call(10, 'echo', { deep: JSON.parse('['.repeat(20) + ']'.repeat(20)) }), 10, -32700, 'maxDepth'],
  ];
  server.write(...cases.map(([message]) => message), rpc(undefined, 'no/such'), { jsonrpc: '2.0', id: 5, result: {} });
  server.write(`\ufeff${JSON.stringify(rpc(99, 'ping'))}\r`);
  expect(await server.end()).toMatchObject([
    ...cases.map(([, id, code, setting = '']) => ({ id, error: { code, message: expect.stringContaining(setting) } })),
    { id: 99, result: {} },
  ]);
});

test('a request that is not UTF-8 is refused, and its neighbours are served', async () => {
  const server = start();
  const line = (id, text) => `${JSON.stringify(modern(id, 'tools/call', tool('echo', { text })))}\n`;
  const gbk = Buffer.from(line(2, '\xd5\xc5\xc8\xfd'), 'latin1');
  server.child.stdin.write(Buffer.concat([Buffer.from(line(1, '\ufffd')), gbk, Buffer.from(line(3, '张三'))]));
  expect((await server.end()).sort((a, b) => a.id - b.id)).toMatchObject([
    { id: 1, result: { structuredContent: { text: '\ufffd' } } },
    { id: 2, error: { code: -32700, message: expect.stringContaining('not UTF-8') } },
    { id: 3, result: { structuredContent: { text: '张三' } } },
  ]);
});

test('batches are answered together in 2025-03-26, and refused in other revisions', async () => {
  const server = start({ maxBatchLength: 4 });
  const note = rpc(undefined, 'notifications/initialized');
  server.write(hello('2025-03-26'), [note], [call(1, 'sleep', { ms: 5 }), note, rpc(2, 'ping'), 5]);
  expect((await server.find(Array.isArray)).map(({ id }) => id)).toEqual([2, null, 1]);
  server.write([note, note, note, note, note], hello('2025-06-18'), [rpc(3, 'ping')]);
  const refusals = (await server.end()).filter((message) => message.error).map(({ error }) => error.message);
  expect(refusals).toEqual([expect.stringContaining('maxBatchLength'), expect.stringContaining('2025-03-26')]);
});

test('a cancelled call is stopped and never answered, in both eras', async () => {
  const server = start();
  server.write(call(1, 'wait', { name: 'a' }, { progressToken: 'a' }));
  server.write(modern(2, 'tools/call', tool('wait', { name: 'b' }, { ...META, progressToken: 'b' })));
  for (const token of ['a', 'b']) await server.find((message) => message.params?.progressToken === token);
  server.write(cancel(1), cancel(2), cancel(77), call(3, 'open', { name: 'a' }), call(4, 'seen'));
  expect(JSON.parse(textOf(await server.answerTo(4))).cancelled).toEqual(['a', 'b']);
  expect((await server.end()).filter(({ id }) => id === 1 || id === 2)).toEqual([]);
});

test('prints go to stderr, and an unfinished banner does not run into the first message', async () => {
  const server = start({ banner: 'Starting...' });
  server.write(call(1, 'print'));
  expect((await server.end()).map(textOf)).toEqual(['printed']);
  expect(server.output.stderr).toBe('by console\nby stream, with no newline');
});

test('when stdin ends it answers what is running, ends subscriptions and questions, and exits despite timers', async () => {
  const server = start({ linger: true });
  server.write(hello('2025-11-25', { elicitation: {} }), call(1, 'confirm'));
  server.write(modern(2, 'subscriptions/listen', { notifications: { toolsListChanged: true } }));
  await server.find(({ method }) => method === 'elicitation/create');
  server.child.stdin.write(JSON.stringify(call(3, 'sleep', { ms: 100 })));
  await server.end();
  expect((await server.answerTo(1)).error.message).toMatch(/left without answering/);
  expect((await server.answerTo(2)).result._meta).toEqual({ 'io.modelcontextprotocol/subscriptionId': 2 });
  expect(textOf(await server.answerTo(3))).toBe('slept');
});

test('a call that outlasts the drain, or passes the cap, gets an error that names the setting', async () => {
  const server = start({ drainTimeout: 20, maxInFlight: 1 });
  server.write(call(1, 'wait', { name: 'a' }), call(2, 'wait', { name: 'b' }));
  expect((await server.end()).map(({ error }) => /setting: (\w+)/.exec(error.message)[1])).toEqual([
    'maxInFlight',
    'drainTimeout',
  ]);
});

test('a client that closes its end of stdout ends the server quietly', async () => {
  const server = start();
  server.child.stdout.destroy();
  server.write(call(1, 'wait', { name: 'a' }), rpc(2, 'ping'));
  expect(await server.done).toMatchObject({ status: 0, stderr: '' });
});

test('a client that does not read stops being read, and loses no answer', async () => {
  const server = start({ maxBufferedBytes: 100_000 });
  server.write(rpc(0, 'ping'));
  await server.answerTo(0);
  server.child.stdout.pause();
  const text = 'x'.repeat(50_000);
  for (let id = 1; id <= 200; id++) server.write(call(id, 'echo', { text }));
  await new Promise((resolve) => setTimeout(resolve, 500));
  expect(server.child.stdin.writableLength).toBeGreaterThan(5_000_000);
  server.child.stdout.resume();
  expect((await server.end()).filter(({ result }) => result.structuredContent?.text === text)).toHaveLength(200);
});

test('notices do not pile up for a client that is far behind, and the last one arrives', async () => {
  const server = start({ maxBufferedBytes: 100_000 });
  const uri = `file:///${'x'.repeat(2000)}`;
  server.write(hello(), rpc(1, 'resources/subscribe', { uri }));
  await server.answerTo(1);
  server.child.stdout.pause();
  server.write(call(2, 'touch', { uri, times: 5000 }));
  await new Promise((resolve) => setTimeout(resolve, 300));
  server.child.stdout.resume();
  const all = await server.end();
  expect(all.filter(({ params }) => params?.uri === uri).length).toBeLessThan(5000);
  expect(all.at(-1).params).toEqual({ uri });
});
