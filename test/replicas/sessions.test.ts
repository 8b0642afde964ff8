import { createClient } from 'redis';
import { RedisState } from 'tooldock/server';
import { expect, onTestFinished, test } from 'vitest';
import { INTERVIEW, officialClient } from '../serving/official-clients.js';
import {
  hello,
  openSession,
  openSse,
  rpc,
  send,
  startExample,
  stateless,
  textOf,
  tool,
  until,
  whole,
} from '../serving/wire.js';
import { startCluster, startRedis } from './cluster.js';

const KINDS = [
  ['v1', 'http'],
  ['v1', 'sse'],
  ['v2 modern', 'http'],
];
const wait = (id, name) => rpc(id, 'tools/call', tool('wait', { name }, { progressToken: name }));
const run = async (replica, name, args?) =>
  textOf((await whole(replica.url, stateless('tools/call', tool(name, args)))).last);

test('official clients ask, answer and listen through round-robin', async () => {
  const { url } = await startCluster();
  for (const [kind, transport] of KINDS) {
    const { client, call, heard } = await officialClient(kind, transport, url);
    for (let round = 0; round < 3; round++) expect(await call('interview')).toBe(INTERVIEW);
    if (kind === 'v1') await client.subscribeResource({ uri: 'file:///plan' });
    else await client.listen({ resourceSubscriptions: ['file:///plan'] });
    for (let round = 0; round < 3; round++) await call('touch', { uri: 'file:///plan' });
    await expect.poll(() => heard).toEqual(Array(3).fill('notifications/resources/updated'));
  }
});

test('settings, cancellations, streams and DELETE reach across replicas, for their owner only', async () => {
  const { a, b, c } = await startCluster({ auth: { tokens: { ada: 'one', bo: 'two' } } });
  const [ada, bo] = [{ authorization: 'Bearer one' }, { authorization: 'Bearer two' }];
  const session = await openSession(a.url, { headers: ada });
  expect((await whole(b.url, { body: rpc(1, 'ping'), headers: { ...session.headers, ...bo } })).status).toBe(404);
  await session.ask('logging/setLevel', { level: 'error' }, b.url);
  expect((await session.ask('tools/call', tool('log'), c.url)).messages).toHaveLength(2);

  const running = await session.post(wait(7, 'x'), b.url);
  await session.post(rpc(undefined, 'notifications/cancelled', { requestId: 7 }), c.url);
  expect((await running.done).last.method).toBe('notifications/progress');

  const stale = await session.listen(undefined, a.url);
  const fresh = await session.listen(undefined, b.url);
  await stale.done;
  await session.end(c.url);
  await fresh.done;
  for (const { url } of [a, b, c]) expect((await session.ask('ping', {}, url)).status).toBe(404);

  const sse = await openSse(a.url, ada);
  expect((await sse.post(rpc(1, 'ping'), b.url, bo)).status).toBe(404);
  await sse.post(rpc(2, 'tools/call', tool('echo', { id: 9007199254740993n })), b.url);
  expect((await sse.answerTo(2)).result.structuredContent.id).toBe(9007199254740993n);
  sse.stream.drop();
  await expect.poll(async () => (await sse.post(rpc(3, 'ping'), b.url)).status).toBe(404);
});

test("a call's stream resumes at another replica", async () => {
  const { a, b, c } = await startCluster();
  const session = await openSession(a.url);
  const broken = await session.post(wait(1, 'x'));
  await until(() => broken.events[1]);
  broken.drop();
  const resumed = await session.listen(broken.events[0].id, b.url);
  await run(a, 'open', { name: 'x' });
  const { messages, events } = await resumed.done;
  expect(messages.map((message) => message.params?.progress ?? textOf(message))).toEqual([1, 2, 'x done']);
  expect((await session.listen(events.at(-1).id, c.url)).status).toBe(204);
});

test('sessions survive the replica that opened them; its calls fail and do not run again', async () => {
  const { a, b, c } = await startCluster();
  const session = await openSession(a.url);
  await session.ask('resources/subscribe', { uri: 'file:///plan' });
  const [listening, first, second] = [
    await session.listen(),
    await session.post(wait(1, 'x')),
    await session.post(wait(2, 'y')),
  ];
  const lastIdOf = async (stream) => (await until(() => stream.events.at(-1))).id;
  const borrowed = await session.listen(await lastIdOf(second), c.url);
  const sse = await openSse(a.url);
  await sse.post(hello('2024-11-05'));
  await sse.answerTo(0);
  await sse.post(rpc(1, 'ping'), b.url);
  await sse.answerTo(1);
  await sse.post(rpc('answered', 'tools/call', tool('sleep', { ms: 1 })));
  await sse.answerTo('answered');
  await sse.post(wait('cut', 'z'));
  await until(() => sse.stream.messages.find(({ params }) => params?.progressToken === 'z'));
  // Once another request has been through the store, so has the note of that call.
  await session.ask('ping');
  await a.stop('SIGKILL');

  const who = { replica: 'b', client: 'tester' };
  expect(JSON.parse(textOf((await session.ask('tools/call', tool('who'), b.url)).last))).toEqual(who);
  const lost = { message: expect.stringContaining('may or may not have run') };
  expect((await (await session.listen(await lastIdOf(first), b.url)).done).last).toMatchObject({ id: 1, error: lost });
  expect((await borrowed.done).last).toMatchObject({ id: 2, error: lost });
  for (const replica of [b, c]) expect(JSON.parse(await run(replica, 'seen')).started).toEqual([]);
  const resumed = await session.listen(await lastIdOf(listening), b.url);
  await until(() => resumed.messages.find(({ params }) => params?.uri === 'file:///plan'));

  const held = sse.post(rpc(2, 'tools/call', tool('who')), c.url);
  const back = await send(new URL('/sse', b.url), {
    method: 'GET',
    headers: { 'last-event-id': sse.stream.events[0].id },
  });
  expect((await held).status).toBe(202);
  expect(JSON.parse(textOf(await until(() => back.messages.find(({ id }) => id === 2))))).toEqual(who);
  expect(back.messages.filter(({ error }) => error)).toMatchObject([{ id: 'cut', error: lost }]);
});

test('no call fails while replicas drain under load of every era', async () => {
  const { a, b, url } = await startCluster();
  const clients = [];
  for (const [kind, transport] of [...KINDS, ...KINDS, ['v1', 'sse'], ['v2', 'sse']]) {
    clients.push(await officialClient(kind, transport, url));
  }
  let running = true;
  const failures = [];
  const counts = clients.map(() => 0);
  const load = clients.map(async ({ call }, index) => {
    for (; running; counts[index]++) {
      const [name, expected] = counts[index] % 2 ? ['interview', INTERVIEW] : ['sleep', 'slept'];
      const answer = await call(name, { ms: 30 }, { timeout: 20_000 }).catch(String);
      if (answer !== expected) failures.push([index, answer]);
    }
  });
  for (const replica of [a, b, undefined]) {
    const before = [...counts];
    await until(() => counts.every((count, index) => count > before[index] + 2));
    if (replica) expect(await replica.stop('SIGTERM')).toMatchObject({ status: 0, stderr: '' });
  }
  running = false;
  await Promise.all(load);
  expect(failures).toEqual([]);
});

test.each(['v1', 'v2'])('an official %s client on HTTP+SSE keeps its session when its replica dies', async (kind) => {
  const { a, b, c, url } = await startCluster();
  const { client, call, heard } = await officialClient(kind, 'sse', url);
  await client.subscribeResource({ uri: 'file:///plan' });
  const home = { a, b, c }[JSON.parse(await call('who')).replica];
  const cut = call('wait', { name: 'z' }).catch(String);
  await until(async () => JSON.parse(await run(home, 'seen')).started.includes('z'));
  // Once another request has been through the store, so has the note of that call.
  await openSession(home.url);
  await home.stop('SIGKILL');

  expect(await cut).toContain('may or may not have run');
  expect(await call('interview')).toBe(INTERVIEW);
  heard.length = 0;
  await call('touch', { uri: 'file:///plan' });
  await expect.poll(() => heard).toContain('notifications/resources/updated');
  for (const other of [a, b, c].filter((each) => each !== home))
    expect(JSON.parse(await run(other, 'seen')).started).toEqual([]);
});

test('an official HTTP+SSE client keeps its session when the proxy drops its stream, and when Redis loses it', async () => {
  const { a, b, c, url, cut, redis } = await startCluster();
  const { client, call, heard } = await officialClient('v1', 'sse', url);
  await client.subscribeResource({ uri: 'file:///plan' });
  const home = { a, b, c }[JSON.parse(await call('who')).replica];
  const broken = call('wait', { name: 'z' }).catch(String);
  await until(async () => JSON.parse(await run(home, 'seen')).started.includes('z'));
  await openSession(home.url);
  cut();
  expect(await broken).toMatch(/may or may not have run|fetch failed/);
  expect(await call('interview')).toBe(INTERVIEW);

  await redis.stop();
  await redis.start();
  for (const replica of [a, b, c]) await until(async () => (await openSession(replica.url)).opened.status === 200);
  for (let round = 0; round < 3; round++) expect(await call('interview')).toBe(INTERVIEW);
  heard.length = 0;
  await call('touch', { uri: 'file:///plan' });
  await expect.poll(() => heard).toContain('notifications/resources/updated');
});

test('a subscription that races with the opening of the stream on another replica is heard', async () => {
  const { a, b, c } = await startCluster();
  const streams = [];
  while (streams.length < 40) {
    const session = await openSession(a.url);
    const subscribed = session.ask('resources/subscribe', { uri: 'file:///plan' }, c.url);
    streams.push(await session.listen(undefined, b.url));
    await subscribed;
  }
  const deaf = () => streams.filter(({ messages }) => !messages.some(({ params }) => params?.uri)).length;
  await expect.poll(async () => (await run(a, 'touch', { uri: 'file:///plan' })) && deaf()).toBe(0);
});

test("a returning HTTP+SSE client gets a new session if it names none, or another's", async () => {
  const { a, b } = await startCluster({ auth: { tokens: { ada: 'one', bo: 'two' } } });
  const ada = await openSse(a.url, { authorization: 'Bearer one' });
  const headers = { authorization: 'Bearer two', 'mcp-protocol-version': '2025-11-25', pragma: 'no-cache' };
  expect((await openSse(b.url, { ...headers, pragma: undefined })).endpoint).toContain('/sse?sessionId=');
  const [silent, claiming] = await Promise.all(
    [0, 1].map(() => send(new URL('/sse', b.url), { method: 'GET', headers })),
  );
  const { id } = await until(() => claiming.messages[0]);
  expect((await ada.post({ jsonrpc: '2.0', id, result: {} }, a.url, headers)).status).toBe(202);
  for (const { events } of [silent, claiming]) {
    const endpoint = await until(() => events.find(({ event }) => event === 'endpoint'));
    expect(endpoint.id).not.toBe(ada.stream.events[0].id);
  }
  await ada.post(rpc(1, 'ping'));
  expect(await ada.answerTo(1)).toHaveProperty('result');
});

test('an HTTP+SSE client that does not resume gets its running call answered, and 404 for the next', async () => {
  const { a, b, redis } = await startCluster();
  const sse = await openSse(a.url);
  // Stands for the leaving replica's own subscription, which Redis may drop only after the next request has come.
  const lingering = new RedisState(redis.url);
  onTestFinished(() => lingering.close());
  const inbox = [];
  await lingering.subscribe(`v1:inbox:${sse.stream.events[0].id}`, (letter) => inbox.push(letter));
  await sse.post(rpc(1, 'tools/call', tool('sleep', { ms: 1500 })), b.url);
  await until(() => inbox.length === 1);
  await a.stop('SIGTERM');
  expect(textOf(await sse.answerTo(1))).toBe('slept');
  expect((await sse.post(rpc(2, 'ping'), b.url)).status).toBe(404);
});

test('with Redis down, stateless calls and known sessions go on; new sessions wait for it', async () => {
  const { redis, a, b } = await startCluster();
  const session = await openSession(a.url);
  const running = await session.post(wait(1, 'x'));
  await redis.stop();
  expect(await run(b, 'add', { a: 1, b: 2 })).toBe('3');
  expect((await session.ask('ping')).status).toBe(200);
  expect(await session.ask('ping', {}, b.url)).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
  expect((await openSession(a.url)).opened.status).toBe(503);
  await redis.start();
  await expect.poll(async () => (await (await openSession(a.url)).ask('ping', {}, b.url)).status).toBe(200);
  await run(a, 'open', { name: 'x' });
  expect(textOf((await running.done).last)).toBe('x done');
  expect((await session.ask('ping')).status).toBe(404);
});

test('two copies of the example as-a-replica.mjs share a session, and exit on SIGTERM', async () => {
  const env = { REDIS_URL: (await startRedis()).url };
  const [a, b] = await Promise.all([1, 2].map(() => startExample('as-a-replica.mjs', env)));
  const session = await openSession(a.url);
  expect((await a.stop('SIGTERM')).status).toBe(0);
  expect(textOf((await session.ask('tools/call', tool('add', { a: 1, b: 2 }), b.url)).last)).toBe('3');
});

test('the record of a session that maxSessions dropped expires soon, unless it is used again', async () => {
  const { redis, a, b } = await startCluster({ maxSessions: 1 });
  const store = await createClient({ url: redis.url })
    .on('error', () => {})
    .connect();
  onTestFinished(() => store.destroy());
  const session = await openSession(a.url);
  const [key] = await store.keys(`*${session.headers['mcp-session-id']}`);
  await openSession(a.url);
  await expect.poll(() => store.pTTL(key)).toBeLessThanOrEqual(60_000);
  expect((await session.ask('ping', {}, b.url)).status).toBe(200);
  expect(await store.pTTL(key)).toBeGreaterThan(60_000);
});
