import { MemoryState, RedisState } from 'tooldock/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort, startRedis } from './cluster.js';

function open(url, options = {}) {
  const state = url ? new RedisState(url, { onStatus() {}, ...options }) : new MemoryState();
  onTestFinished(() => state.close());
  return state;
}
const MINUTE = 60_000;

describe.each([
  ['MemoryState', () => open(undefined)],
  ['RedisState', async () => open((await startRedis()).url)],
])('%s', (_, make) => {
  test('keeps values, claims, counts and records', async () => {
    const state = await make();
    await state.set('key', '值', MINUTE);
    expect([await state.get('key'), await state.claim('key', 'other', MINUTE)]).toEqual(['值', '值']);
    await state.delete('key');
    expect([await state.get('key'), await state.claim('key', 'other', MINUTE)]).toEqual([undefined, 'other']);
    expect(await Promise.all([1, 2, 3].map(() => state.increment('count', MINUTE)))).toEqual([1, 2, 3]);
    await Promise.all(['a', 'b', 'c'].map((name) => state.setField('record', name, name, MINUTE)));
    await state.setField('record', 'b', undefined, MINUTE);
    expect([await state.fields('record'), await state.fields('none', MINUTE)]).toEqual([{ a: 'a', c: 'c' }, {}]);
  });

  test('everything expires', async () => {
    const state = await make();
    await Promise.all([state.set('a', '1', 20.5), state.claim('b', '1', 20), state.increment('c', 20)]);
    await state.setField('d', 'field', '1', MINUTE);
    await state.fields('d', 20);
    const left = () => Promise.all([state.get('a'), state.get('b'), state.get('c'), state.fields('d')]);
    await expect.poll(left).toEqual([undefined, undefined, undefined, {}]);
  });

  test('publishes to those who listen, and says whether anyone did', async () => {
    const state = await make();
    const heard = [];
    const stops = await Promise.all([1, 2].map((n) => state.subscribe('news', (text) => heard.push(`${n} ${text}`))));
    expect(await state.publish('news', 'a')).toBe(true);
    await expect.poll(() => heard).toEqual(['1 a', '2 a']);
    for (const stop of stops) stop();
    await expect.poll(() => state.publish('news', 'b')).toBe(false);
    expect(heard).toHaveLength(2);
  });
});

test('prefixes keep servers apart', async () => {
  const { url } = await startRedis();
  await open(url, { prefix: 'one:' }).set('key', '1', MINUTE);
  expect([await open(url, { prefix: 'one:' }).get('key'), await open(url).get('key')]).toEqual(['1', undefined]);
});

test('while Redis is down it fails, and afterwards it reconnects with its subscriptions', async () => {
  const redis = await startRedis();
  const [statuses, heard] = [[], []];
  const state = open(redis.url, { onStatus: (error) => statuses.push(error ? 'down' : 'up') });
  await state.subscribe(
    'news',
    (text) => heard.push(text),
    () => heard.push('gap'),
  );
  const stop = await state.subscribe('left', () => {});
  await redis.stop();
  await expect(state.get('key')).rejects.toThrow('is not available');
  stop();
  await redis.start();
  await expect.poll(() => statuses).toEqual(['down', 'up']);
  await expect.poll(() => state.publish('news', 'back')).toBe(true);
  await expect.poll(() => heard).toEqual(['gap', 'back']);
  await expect.poll(() => state.publish('left', '')).toBe(false);
});

test('a Redis that hangs is not asked again until it answers, and loses no message', async () => {
  const redis = await startRedis();
  const state = open(redis.url, { timeout: 1000 });
  await expect.poll(() => state.ping().then(() => true)).toBe(true);
  const heard = [];
  await state.subscribe('news', (text) => heard.push(text));
  redis.signal('SIGSTOP');
  const first = await state.get('key').catch((error) => error);
  expect(first.message).toContain('did not answer within 1000 ms');
  await expect(state.get('key')).rejects.toBe(first);
  await expect(state.publish('news', 'late')).rejects.toThrow('did not answer');
  redis.signal('SIGCONT');
  await expect.poll(() => heard).toEqual(['late']);
  await expect.poll(() => state.ping().then(() => true)).toBe(true);
});

test.each([
  [['--maxmemory', '1'], 'OOM'],
  [['--user', 'default', 'on', 'nopass', '~*', 'resetchannels', '+@all'], 'NOPERM'],
  [['--requirepass', 'hunter2'], 'NOAUTH'],
])('a Redis with %j fails the ping, and the operator is told why', async (settings, cause) => {
  const statuses = [];
  const state = open((await startRedis(settings)).url, { onStatus: (error) => statuses.push(error?.message) });
  await expect(state.ping()).rejects.toThrow(cause);
  expect(statuses).toEqual([expect.stringContaining(cause)]);
});

test('messages past what Redis buffers for a subscriber arrive, in order, at every listener', async () => {
  const { url } = await startRedis(['--client-output-buffer-limit', 'pubsub', '1mb', '0', '0']);
  const [sender, ...listeners] = [0, 1, 2].map(() => open(url, { timeout: MINUTE }));
  const sent = ['a', '长'.repeat(2e6), 'b', '\0c', 'd'.repeat(4e6), 'e'];
  const heard = listeners.map(() => []);
  await Promise.all(listeners.map((each, at) => each.subscribe('news', (text) => heard[at].push(sent.indexOf(text)))));
  expect(await Promise.all(sent.map((text) => sender.publish('news', text)))).toEqual(sent.map(() => true));
  await expect.poll(() => heard).toEqual(Array(2).fill([0, 1, 2, 3, 4, 5]));
});

test('errors name the address but not the password', async () => {
  const port = await freePort();
  const error = await open(`redis://:hunter2@127.0.0.1:${port}`)
    .ping()
    .catch((thrown) => thrown);
  expect(error.message).toContain(`Redis at 127.0.0.1:${port} is not available`);
  expect(error.message).not.toContain('hunter2');
  expect(() => new RedisState('localhost:6379')).toThrow('redis://');
});
