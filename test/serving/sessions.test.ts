import { expect, test } from 'vitest';
import { listen, openSession, openSse, rpc, startWorkshop, textOf, tool, until, whole } from './wire.js';

const wait = (id, name) => rpc(id, 'tools/call', tool('wait', { name }, { progressToken: name }));
const methodsOf = (stream) => stream.messages.map(({ method }) => method);

test('a session lasts until DELETE, which stops its calls', async () => {
  const { url, seen, serving } = await startWorkshop();
  const session = await openSession(url);
  expect((await (await session.post(rpc(undefined, 'notifications/initialized'))).done).status).toBe(202);
  expect(textOf((await session.ask('tools/call', tool('who'))).last)).toContain('tester');
  expect((await whole(url, { body: rpc(1, 'ping') })).status).toBe(400);
  const wrongVersion = { ...session.headers, 'mcp-protocol-version': '1999-01-01' };
  expect((await whole(url, { body: rpc(1, 'ping'), headers: wrongVersion })).status).toBe(400);
  const running = await session.post(wait(2, 'a'));
  expect(serving.stats().sessions).toBe(1);
  expect((await session.end()).status).toBe(200);
  expect((await running.done).last.error.message).toBe('The session ended');
  expect([seen.cancelled, serving.stats().sessions, (await session.ask('ping')).status]).toEqual([['a'], 0, 404]);
});

test('sessions that use the same ids never get each other’s answers or cancellations', async () => {
  const { url, seen, open } = await startWorkshop();
  const [first, second] = [await openSession(url), await openSession(url)];
  const [a, b] = [await first.post(wait(1, 'a')), await second.post(wait(1, 'b'))];
  await first.post(rpc(undefined, 'notifications/cancelled', { requestId: 1 }));
  expect(methodsOf(await a.done)).toEqual(['notifications/progress']);
  const stolen = await (await first.listen((await until(() => b.events[0])).id)).done;
  expect(stolen.messages).toMatchObject([{ error: { code: -32603 } }]);
  open('b');
  expect([textOf((await b.done).last), seen.cancelled]).toEqual(['b done', ['a']]);
});

test('a broken connection cancels nothing, and the stream resumes where it broke', async () => {
  const { url, seen, open, serving } = await startWorkshop();
  const session = await openSession(url);
  const broken = await session.post(wait(5, 'a'));
  const { id } = await until(() => broken.events[1]);
  expect(broken.events[0].data).toBe('');
  broken.drop();
  await expect.poll(() => serving.stats().streams).toBe(0);
  open('a');
  const resumed = await (await session.listen(id)).done;
  expect(resumed.messages).toMatchObject([{ params: { progress: 2 } }, { id: 5, result: {} }]);
  expect(seen).toEqual({ started: ['a'], cancelled: [] });
  expect((await session.listen(resumed.events.at(-1).id)).status).toBe(204);
  expect((await session.listen('nonsense')).status).toBe(400);
});

test('a slow call gets a stream to resume from, primed only for clients that can read that', async () => {
  const { url } = await startWorkshop({ keepAliveInterval: 20 });
  for (const [version, primed] of [
    ['2025-11-25', true],
    ['2025-06-18', false],
  ]) {
    const slow = await (await openSession(url, { version })).post(rpc(1, 'tools/call', tool('wait', { name: 'a' })));
    await expect.poll(() => slow.text).toContain('keep-alive');
    expect(slow.events.length > 0).toBe(primed);
  }
});

test('an answer that the bounded store has dropped is reported as lost', async () => {
  const { url } = await startWorkshop({ maxReplayBytes: 5000 });
  const session = await openSession(url);
  const first = await (await session.post(rpc('first', 'tools/call', tool('log')))).done;
  await session.ask('tools/call', tool('flood', { count: 10, size: 1000 }));
  const { last } = await (await session.listen(first.events[0].id)).done;
  expect(last).toMatchObject({ id: 'first', error: { message: expect.stringContaining('maxReplayBytes') } });
});

test('the listening stream carries changes, resumes, and is replaced by a newer one', async () => {
  const { url, server, serving } = await startWorkshop({ maxSubscribedResources: 1 });
  const session = await openSession(url);
  const first = await session.listen();
  await session.ask('resources/subscribe', { uri: 'file:///plan' });
  expect((await session.ask('resources/subscribe', { uri: 'file:///more' })).text).toContain('maxSubscribedResources');
  await server.sendResourceUpdated('file:///other');
  await server.sendResourceUpdated('file:///plan');
  expect((await until(() => first.messages[0])).params).toEqual({ uri: 'file:///plan' });
  first.drop();
  await expect.poll(() => serving.stats().streams).toBe(0);
  await session.ask('tools/call', tool('grow', { name: 'saw' }));

  const second = await session.listen(first.events.at(-1).id);
  await expect.poll(() => methodsOf(second)).toEqual(['notifications/tools/list_changed']);
  const third = await session.listen();
  await second.done;
  await until(() => methodsOf(third).includes('notifications/resources/updated'));
  third.messages.length = 0;
  await session.ask('resources/unsubscribe', { uri: 'file:///plan' });
  await server.sendResourceUpdated('file:///plan');
  server.sendPromptListChanged();
  await expect.poll(() => methodsOf(third)).toEqual(['notifications/prompts/list_changed']);
});

test('a client that listens again with no event id hears of changes, if there were any', async () => {
  const { url, serving } = await startWorkshop();
  const session = await openSession(url, { version: '2025-06-18' });
  await session.listen();
  const second = await session.listen();
  await session.ask('ping');
  second.drop();
  await until(() => serving.stats().streams === 0);
  expect(second.messages).toEqual([]);
  await session.ask('tools/call', tool('grow', { name: 'saw' }));
  const third = await session.listen();
  await until(() => methodsOf(third).includes('notifications/tools/list_changed'));
});

test('a subscription that the service ends is renewed, and the gap counts as a change', async () => {
  const listens = [];
  const handle = ({ method }, exchange) => {
    if (method === 'server/discover') return { capabilities: { tools: { listChanged: true } } };
    exchange.notify('notifications/subscriptions/acknowledged');
    return new Promise((end) => listens.push({ exchange, end }));
  };
  const session = await openSession((await listen({ handle })).url);
  const stream = await session.listen();
  listens[0].end({});
  (await until(() => listens[1])).exchange.notify('notifications/later');
  await expect.poll(() => methodsOf(stream)).toEqual(['notifications/tools/list_changed', 'notifications/later']);
  await session.end();
  expect(listens[1].exchange.cancelled).toBe(true);
});

test('idle sessions expire even with a stream open, but not while a call runs', async () => {
  const { url, serving, open } = await startWorkshop({ sessionIdleTimeout: 1000 });
  const busy = await openSession(url);
  const running = await busy.post(wait(1, 'a'));
  const deaf = await (await openSession(url)).listen();
  const [deafSse, gone] = [await openSse(url), await openSession(url)];
  expect(methodsOf(await deaf.done)).toEqual(['ping']);
  await deafSse.stream.done;
  await expect.poll(() => serving.stats().sessions).toBe(1);
  expect((await gone.ask('ping')).status).toBe(404);
  open('a');
  expect(textOf((await running.done).last)).toBe('a done');
});

test('a full table drops an unused session, and refuses only if all are in use', async () => {
  const { url } = await startWorkshop({ maxSessions: 2 });
  const [listening, unused] = [await openSession(url), await openSession(url)];
  await listening.listen();
  await (await openSession(url)).listen();
  expect([(await unused.ask('ping')).status, (await listening.ask('ping')).status]).toEqual([404, 200]);
  expect((await openSession(url)).opened).toMatchObject({ status: 503, text: expect.stringContaining('maxSessions') });
});

test('a batch is answered as one array', async () => {
  const session = await openSession((await startWorkshop()).url, { version: '2025-03-26' });
  const batch = [rpc(1, 'ping'), rpc(2, 'tools/call', tool('sleep', { ms: 1 }))];
  expect((await (await session.post(batch)).done).last).toMatchObject([{ id: 1 }, { id: 2 }]);
  expect((await session.post([rpc(undefined, 'notifications/initialized')])).status).toBe(202);
});

test('an HTTP+SSE session ends with its stream', async () => {
  const { url, seen, serving } = await startWorkshop();
  const sse = await openSse(url);
  await sse.post(wait(1, 'a'));
  await until(() => sse.stream.messages[0]);
  sse.stream.drop();
  await expect.poll(() => seen.cancelled).toEqual(['a']);
  expect([(await sse.post(rpc(2, 'ping'))).status, serving.stats().sessions]).toEqual([404, 0]);
  expect((await whole(new URL('/sse', url), { body: rpc(1, 'ping') })).status).toBe(405);
});

test('an HTTP+SSE client that does not read gets no more work done', async () => {
  const { url } = await startWorkshop({ maxBufferedBytes: 100_000 });
  const { stream, post, answerTo } = await openSse(url);
  stream.pause();
  const text = 'x'.repeat(2_000_000);
  for (let id = 1; id <= 15; id++) await post(rpc(id, 'tools/call', tool('echo', { text })));
  stream.read();
  expect((await answerTo(15)).error.message).toContain('maxBufferedBytes');
});
