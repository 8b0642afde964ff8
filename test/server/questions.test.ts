import { setTimeout as sleep } from 'node:timers/promises';
import { MemoryState } from 'tooldock/server';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { answering, clientOf, newServer, send, textOf } from './helpers.js';

const YES = { action: 'accept', content: { sure: true } };
const confirm = (context, message = 'Sure?') => context.elicit({ message, requestedSchema: { sure: z.boolean() } });

function asking(handler, options?) {
  const server = newServer(options);
  server.registerTool('ask', { inputSchema: {} }, (_args, context) => handler(context));
  return server;
}
const call = (server, params?, caller?) => send(server, 'tools/call', { name: 'ask', ...params }, caller);

test('one handler asks for a form, a visit, a sample and roots', async () => {
  const server = asking(async ({ elicit, sample, roots }) => {
    const form = await elicit({ message: 'Who?', requestedSchema: { name: z.string(), n: z.number().default(2) } });
    const visit = await elicit({ message: 'Pay', url: 'https://pay.example/1' });
    const [reply, folders] = await Promise.all([sample({ messages: [], maxTokens: 5 }), roots()]);
    return [form.content, visit.action, reply.content.text, folders];
  });
  const client = await clientOf(server, {
    onElicit: ({ mode }) => (mode === 'url' ? { action: 'decline' } : { action: 'accept', content: { name: '张三' } }),
    onSample: () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'hi' } }),
    roots: [{ uri: 'file:///a' }],
  });
  const answer = JSON.parse(textOf(await client.callTool({ name: 'ask' })));
  expect(answer).toEqual([{ name: '张三', n: 2 }, 'decline', 'hi', [{ uri: 'file:///a' }]]);
});

test('an open question does not look like a failure to the handler, and aborts its signal', async () => {
  const seen = [];
  const server = asking((context) => {
    context.signal.onabort = () => seen.push('aborted');
    return confirm(context).catch(() => seen.push('went on without an answer'));
  });
  expect(await call(server)).toMatchObject({ resultType: 'input_required' });
  expect(seen).toEqual(['aborted']);
});

test('the same question in a loop is asked each time', async () => {
  let asked = 0;
  const server = asking(async (context) => {
    let times = 1;
    while ((await confirm(context)).content.sure) times++;
    return times;
  });
  const client = await clientOf(server, { onElicit: () => ({ action: 'accept', content: { sure: ++asked < 3 } }) });
  expect(textOf(await client.callTool({ name: 'ask' }))).toBe('3');
});

test('an answer does not count for a question that has changed', async () => {
  let files = 3;
  const server = asking(({ elicit }) => elicit({ message: `Delete ${files}?`, requestedSchema: {} }, { key: 'k' }));
  const first = await call(server);
  files = 300;
  expect((await call(server, answering(first, YES))).inputRequests.k.params.message).toBe('Delete 300?');
});

test('a step runs once, even while a question is asked beside it, and stays private', async () => {
  let runs = 0;
  const server = asking(async (context) => {
    const [order] = await Promise.all([context.once('order', () => sleep(20, `secret-${++runs}`)), confirm(context)]);
    return order;
  });
  const first = await call(server);
  for (const part of first.requestState.split('.')) expect(atob(part.replace(/[-_]/g, 'A'))).not.toContain('secret');
  expect(textOf(await call(server, answering(first, YES)))).toBe('secret-1');
});

test('steps may nest, but cannot hold a question', async () => {
  const nested = asking((context) => {
    const outer = context.once('outer', () => sleep(20).then(() => context.once('inner', () => 1)));
    return Promise.all([outer, confirm(context)]);
  });
  expect(await call(nested)).toMatchObject({ resultType: 'input_required' });
  const holding = asking((context) => context.once('step', () => sleep(1).then(() => confirm(context))));
  expect(textOf(await call(holding))).toContain('cannot be asked inside');
});

test('state opens only unchanged, for its own caller and request', async () => {
  const server = asking(confirm);
  server.registerTool('other', {}, confirm);
  const ann = { subject: 'ann' };
  const next = { arguments: { b: 2, a: 1 }, ...answering(await call(server, { arguments: { a: 1, b: 2 } }, ann), YES) };
  const flipped = next.requestState.replace(/.(?=.{5}$)/, (letter) => (letter === 'A' ? 'B' : 'A'));
  for (const [change, caller] of [
    [{}, { subject: 'bob' }],
    [{}, {}],
    [{ name: 'other' }, ann],
    [{ arguments: { a: 1, b: 3 } }, ann],
    [{ requestState: flipped }, ann],
    [{ requestState: 7 }, ann],
  ]) {
    await expect(call(server, { ...next, ...change }, caller)).rejects.toMatchObject({ code: -32602 });
  }
  expect((await call(server, next, ann)).structuredContent).toEqual(YES);
});

test('state expires', async () => {
  const server = asking(confirm, { questionTimeout: 1 });
  const first = await call(server);
  await sleep(10);
  await expect(call(server, answering(first, YES))).rejects.toThrow('questionTimeout');
});

test.each([{ shared: new MemoryState() }, { stateSecret: 'x'.repeat(32) }])(
  'another replica takes the next round, and a stranger does not (%#)',
  async (options) => {
    const next = answering(await call(asking(confirm, options)), YES);
    expect((await call(asking(confirm, options), next)).structuredContent).toEqual(YES);
    await expect(call(asking(confirm), next)).rejects.toMatchObject({ code: -32602 });
  },
);

test('a missing answer is asked again, and a wrong one is refused', async () => {
  const server = asking(confirm);
  const first = await call(server);
  const again = await call(server, { requestState: first.requestState, inputResponses: { other: YES } });
  expect(again.inputRequests).toEqual(first.inputRequests);
  for (const answer of [5, { action: 'yes' }, { action: 'accept', content: { sure: 'true' } }]) {
    await expect(call(server, answering(first, answer))).rejects.toMatchObject({ code: -32602 });
  }
});

test('a client is asked only what it can answer', async () => {
  const visit = asking(({ elicit }) => elicit({ message: 'Go', url: 'https://example.com' }));
  await expect(call(visit, {}, { capabilities: { elicitation: {} } })).rejects.toMatchObject({
    code: -32021,
    data: { requiredCapabilities: { elicitation: { url: {} } } },
  });
  const fallback = asking((context) => confirm(context).catch(() => 'nobody to ask'));
  expect(textOf(await call(fallback, {}, { capabilities: {} }))).toBe('nobody to ask');
});

test('a form must be flat', async () => {
  const server = asking(({ elicit }) => elicit({ message: '?', requestedSchema: { home: z.object({}) } }));
  expect(textOf(await call(server))).toContain('"home" must be a string');
});

test('a question that never settles ends with advice', async () => {
  const client = await clientOf(
    asking((context) => confirm(context, String(Math.random())), { maxRounds: 3 }),
    {
      onElicit: () => YES,
    },
  );
  await expect(client.callTool({ name: 'ask' })).rejects.toThrow(/maxRounds.*context\.once/);
});

test('a resource can ask, and is then not cached', async () => {
  const server = newServer();
  server.registerResource('r', 'x://r', { cacheHint: { ttlMs: 9, cacheScope: 'public' } }, (_uri, context) =>
    confirm(context),
  );
  const first = await send(server, 'resources/read', { uri: 'x://r' });
  const second = await send(server, 'resources/read', { uri: 'x://r', ...answering(first, YES) });
  expect(second).toMatchObject({ ttlMs: 0, cacheScope: 'private', contents: [{ text: JSON.stringify(YES) }] });
});
