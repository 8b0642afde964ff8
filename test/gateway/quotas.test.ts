// A token's limits, when a call takes several rounds.
import { expect, test } from 'vitest';
import { until } from '../serving/wire.js';
import { answering, asking, stage, startGateway } from './helpers.js';

const token = 'token-limited';

async function limitedTo(limits, era, gateway = {}) {
  const scene = stage();
  const tokens = { limited: { token, ...limits } };
  return { ...scene, ...(await startGateway({ one: scene.local(era) }, { gateway: { tokens, ...gateway } })) };
}

test.each(['modern', 'legacy'])('an answer to a %s server is never refused for the rate', async (era) => {
  const gateway = await limitedTo({ rateLimit: '1/h' }, era);
  const client = await gateway.client({ token, reply: 'a' });
  expect(await client.call('ask', { text: 'q', times: 3 })).toBe('q: a,a,a');
  await expect(client.call('echo')).rejects.toThrow('rateLimit');
});

test('a state that comes again pays like a new call, and so do endless rounds', async () => {
  const client = await (await limitedTo({ rateLimit: '2/h' }, 'modern', { maxInputRounds: 2 })).client({ token });
  const last = { ...asking('q'), ...answering(await client.send('tools/call', asking('q')), 'a') };
  for (const _ of [0, 1]) expect((await client.send('tools/call', last)).content[0].text).toBe('q: a');
  await expect(client.send('tools/call', last)).rejects.toThrow('rateLimit');

  const gateway = await limitedTo({ rateLimit: '1/h' }, 'modern', { maxInputRounds: 2 });
  await expect((await gateway.client({ token, reply: 'a' })).call('ask', { times: 3 })).rejects.toThrow('rateLimit');
});

test.each(['modern', 'legacy'])(
  "an older caller's call on a %s server keeps its slot while it is asked",
  async (era) => {
    const gateway = await limitedTo({ maxConcurrent: 1 }, era);
    const reply = () => client.call('echo').catch(({ message }) => message);
    const client = await gateway.client({ token, reply, era: 'legacy' });
    expect(await client.call('ask')).toContain('maxConcurrent');
    expect(await client.call('echo', { text: 'free' })).toBe('free');

    const refusing = await gateway.client({ token, era: 'legacy', reply: () => Promise.reject(new Error('No')) });
    await expect(refusing.call('ask')).rejects.toThrow('No');
    expect(await client.call('echo', { text: 'free' })).toBe('free');
  },
);

test('a slot is given back even if a reload lifted the limit meanwhile', async () => {
  const gateway = await limitedTo({ maxConcurrent: 1 }, 'modern');
  const limitTo = (limits) =>
    gateway.rewrite({ one: gateway.local('modern') }, { tokens: { limited: { token, ...limits } } });
  const client = await gateway.client({ token, era: 'legacy', reply: () => limitTo({}).then(() => 'a') });
  expect(await client.call('ask', { text: 'q' })).toBe('q: a');
  await limitTo({ maxConcurrent: 1 });
  expect(await client.call('echo', { text: 'free' })).toBe('free');
});

test("a current caller's answer waits for a slot", async () => {
  const gateway = await limitedTo({ maxConcurrent: 1 }, 'modern');
  const [client, order] = [await gateway.client({ token }), []];
  const first = await client.send('tools/call', asking('q'));
  const running = client.call('chatter', { text: 'x', wait: gateway.gate('go') });
  await gateway.noted('waiting x');
  const answered = client.send('tools/call', { ...asking('q'), ...answering(first, 'a') }).then(({ content }) => {
    order.push(gateway.journal().at(-1), content[0].text);
  });
  await until(async () => (await gateway.metrics()).includes('tooldock_requests_in_flight 2'));
  gateway.open('go');
  await Promise.all([running, answered]);
  expect(order).toEqual(['logged x', 'q: a']);
});

test('Retry-After is what is left of the window', async () => {
  const gateway = await limitedTo({ rateLimit: '1/h' }, 'modern');
  await gateway.raw('tools/list', {}, token);
  const retryAfter = async () => Number((await gateway.raw('tools/list', {}, token)).headers['retry-after']);
  await expect.poll(retryAfter).toBeLessThan(3600);
  expect(await retryAfter()).toBeGreaterThan(3000);
});
