// An older server cannot say which call a question or a log line belongs to.
import { expect, test } from 'vitest';
import { until } from '../serving/wire.js';
import { answering, asking, stage, startGateway } from './helpers.js';

async function behindGateway(settings = {}, gateway = {}, era = 'legacy') {
  const scene = stage();
  return { ...scene, ...(await startGateway({ one: scene.local(era, settings) }, { gateway })) };
}

async function cancelOnceWaiting(client, name, { gate, noted }) {
  const stop = new AbortController();
  const call = client.call(name, { text: 'secret', wait: gate('late') }, { signal: stop.signal }).catch(() => {});
  await noted('waiting secret');
  stop.abort();
  await call;
}

const untilMetric = ({ metrics }, line) => until(async () => (await metrics()).includes(line));

test.each([
  [undefined, 1],
  [3, 3],
])('with maxProcesses %s, each of many callers gets its own question', async (maxProcesses, most) => {
  const gateway = await behindGateway({ maxProcesses });
  const callers = await Promise.all(
    Array.from({ length: 8 }, (_, at) => gateway.client({ reply: `r${at}`, era: at % 2 ? 'legacy' : undefined })),
  );
  const results = await Promise.all(callers.map((each, at) => each.call('ask', { text: `q${at}`, wait: 20 })));
  expect(results).toEqual(callers.map((_, at) => `q${at}: r${at}`));
  expect(callers.map(({ asked }) => asked)).toEqual(callers.map((_, at) => [`q${at}`]));
  await untilMetric(gateway, `tooldock_server_processes{server="one"} ${most}\n`);
});

test('a remote older server gives each question a session, even one that it ties to no call', async () => {
  const gateway = await startGateway({ one: await stage().remote('legacy') });
  const callers = await Promise.all([0, 1, 2].map((at) => gateway.client({ reply: `r${at}` })));
  const results = await Promise.all(
    callers.map((each, at) => each.call('ask_unrelated', { text: `q${at}`, wait: 50 })),
  );
  expect(results).toEqual(['q0: r0', 'q1: r1', 'q2: r2']);
});

test('callers that cannot answer run together, and beside an open question, in the one process', async () => {
  const gateway = await behindGateway();
  const [plain, person] = [await gateway.client(), await gateway.client()];
  const { pid } = await plain.inspect();
  const together = ['a', 'b'].map((text) => plain.call('chatter', { text, wait: gateway.gate('go') }));
  await Promise.all([gateway.noted('waiting a'), gateway.noted('waiting b')]);
  gateway.open('go');
  await Promise.all(together);

  const first = await person.send('tools/call', asking('open'));
  expect(await plain.call('echo', { text: 'meanwhile' })).toBe('meanwhile');
  expect(await plain.call('ask', { text: 'not yours' })).toContain('did not pass this question on');
  const result = await person.send('tools/call', { ...asking('open'), ...answering(first, 'yes') });
  expect(result.content[0].text).toBe('open: yes');
  expect((await plain.inspect()).pid).toBe(pid);
  await expect(plain.call('ask')).rejects.toMatchObject({ code: -32021 });
});

test("one older client's calls need not take turns with each other", async () => {
  const gateway = await behindGateway();
  const editor = await gateway.client({ reply: 'ok', era: 'legacy' });
  const calls = ['a', 'b'].map((text) => editor.call('ask', { text, wait: gateway.gate('go') }));
  await Promise.all([gateway.noted('waiting a'), gateway.noted('waiting b')]);
  gateway.open('go');
  expect(await Promise.all(calls)).toEqual(['a: ok', 'b: ok']);
});

test('the late question of a cancelled call does not reach the next caller', async () => {
  const gateway = await behindGateway();
  const [first, next] = [await gateway.client({ reply: '1' }), await gateway.client({ reply: '2' })];
  const { pid } = await next.inspect();
  await cancelOnceWaiting(first, 'ask', gateway);
  await untilMetric(gateway, 'outcome="cancelled"');
  const running = next.call('chatter', { text: 'mine', wait: gateway.gate('go') });
  await gateway.noted('waiting mine');
  gateway.open('late');
  await gateway.noted('refused secret');
  gateway.open('go');
  expect(await running).toBe('mine');
  // Only now that the server has shown that it asks is its process given up.
  expect((await (await gateway.client()).inspect()).pid).toBe(pid);
  expect(await next.call('ask', { text: 'own' })).toBe('own: 2');
  expect([first.asked, next.asked]).toEqual([[], ['own']]);
  expect((await next.inspect()).pid).not.toBe(pid);
});

test('a process that is safe to copy is replaced after a cancelled call', async () => {
  const gateway = await behindGateway({ maxProcesses: 2 });
  const [first, next] = [await gateway.client({ reply: '1' }), await gateway.client({ reply: '2' })];
  await cancelOnceWaiting(first, 'ask', gateway);
  await untilMetric(gateway, 'outcome="cancelled"');
  const running = next.call('ask', { text: 'own', wait: gateway.gate('late') });
  await gateway.noted('waiting own');
  gateway.open('late');
  expect([await running, next.asked]).toEqual(['own: 2', ['own']]);
});

test.each(['legacy', 'modern'])("a %s server's log lines go to nobody when they could be another's", async (era) => {
  const gateway = await behindGateway({}, {}, era);
  const [a, b] = [await gateway.client(), await gateway.client()];
  const other = a.call('chatter', { text: 'a', wait: gateway.gate('go') });
  await gateway.noted('waiting a');
  await b.call('chatter', { text: 'b' });
  gateway.open('go');
  await other;
  expect([a.logs, b.logs]).toEqual([['a'], []]);

  await cancelOnceWaiting(a, 'chatter', gateway);
  await untilMetric(gateway, 'outcome="cancelled"');
  const running = b.call('echo', { wait: gateway.gate('end') });
  await untilMetric(gateway, 'tooldock_requests_in_flight 1');
  gateway.open('late');
  await gateway.noted('logged secret');
  gateway.open('end');
  await running;
  expect(b.logs).toEqual([]);
});

test.each(['call', 'subscription'])(
  "once a process has had another token's %s, its log lines go to nobody",
  async (use) => {
    const gateway = await behindGateway({}, { tokens: { other: 'token-of-another' } });
    const [own, other] = [await gateway.client(), await gateway.client({ token: 'token-of-another' })];
    await own.call('chatter', { text: 'alone' });
    await (use === 'call' ? other.call('echo') : other.subscribe({ resourceSubscriptions: ['page://1'] }, () => {}));
    await own.call('chatter', { text: 'in doubt' });
    expect(own.logs).toEqual(['alone']);

    await expect(own.call('crash')).rejects.toThrow('one stopped');
    await own.call('chatter', { text: 'anew' });
    expect(own.logs).toEqual(use === 'call' ? ['alone', 'anew'] : ['alone']);
  },
);

test('each caller sees the tools that its capabilities get from an older server', async () => {
  const gateway = await behindGateway({ maxProcesses: 2 });
  const sampler = await gateway.client({ onSample: () => ({}) });
  expect(await sampler.toolNames()).toContain('only_with_sampling');
  expect(await sampler.call('only_with_sampling')).toBe('yes');
  expect(await (await gateway.client()).toolNames()).not.toContain('only_with_sampling');
});

test.each(['legacy', 'modern'])(
  'a question of a %s server is answered only by its caller, for its request',
  async (era) => {
    const gateway = await behindGateway({}, { tokens: { other: 'token-of-another' } }, era);
    const [owner, other] = [await gateway.client(), await gateway.client({ token: 'token-of-another' })];
    const first = await owner.send('tools/call', asking('mine'));
    const answer = answering(first, 'yes');
    await expect(other.send('tools/call', { ...asking('mine'), ...answer })).rejects.toThrow('not valid');
    await expect(owner.send('tools/call', { ...asking('changed'), ...answer })).rejects.toThrow('not valid');
    const again = await owner.send('tools/call', { ...asking('mine'), requestState: first.requestState });
    expect(again.inputRequests).toEqual(first.inputRequests);
    const last = { ...asking('mine'), ...answering(again, 'yes') };
    expect((await owner.send('tools/call', last)).content[0].text).toBe('mine: yes');
    if (era === 'legacy') await expect(owner.send('tools/call', last)).rejects.toThrow('It was not run again');
  },
);

test('an unanswered question expires, and a refused one ends at once; both free the process', async () => {
  const gateway = await behindGateway({}, { questionTimeout: '300ms' });
  const client = await gateway.client();
  const first = await client.send('tools/call', asking('forgotten'));
  await gateway.noted('refused forgotten');
  await expect(client.send('tools/call', { ...asking('forgotten'), ...answering(first, 'x') })).rejects.toThrow(
    'questionTimeout',
  );

  await gateway.rewrite({ one: gateway.local('legacy') }, {});
  const refusing = await gateway.client({ era: 'legacy', reply: () => Promise.reject(new Error('No')) });
  await expect(refusing.call('ask', { text: 'unwelcome' })).rejects.toThrow();
  await gateway.noted('refused unwelcome');
  expect(await (await gateway.client({ reply: 'yes' })).call('echo', { text: 'free' })).toBe('free');
});

test('waiting for a turn is bounded in number and in time', async () => {
  const gateway = await behindGateway({}, { maxQueue: 1, queueTimeout: '1h' });
  await gateway.raw('tools/call', asking('holder'));
  const waiting = gateway.raw('tools/call', asking('second'));
  await untilMetric(gateway, 'tooldock_server_queue{server="one"} 1');
  expect(await gateway.raw('tools/call', asking('third'))).toMatchObject({
    status: 503,
    text: expect.stringContaining('maxQueue'),
  });
  await gateway.rewrite({ one: gateway.local('legacy') }, { queueTimeout: 1 });
  expect((await waiting).last.error).toMatchObject({ code: 503, message: expect.stringContaining('queueTimeout') });
});

test('with processPerToken, each token has its own process, lists and news', async () => {
  const tokens = { a: 'token-of-a', b: 'token-of-b', c: 'token-of-c' };
  const gateway = await behindGateway({ processPerToken: true, maxProcesses: 2 }, { tokens }, 'modern');
  const [a, alsoA, b, c] = await Promise.all(
    [tokens.a, tokens.a, tokens.b, tokens.c].map((token) => gateway.client({ token })),
  );
  const pids = await Promise.all([a, alsoA, b].map(async (each) => (await each.inspect()).pid));
  expect([pids[0] === pids[1], pids[0] === pids[2]]).toEqual([true, false]);
  await expect(c.inspect()).rejects.toThrow('maxProcesses');

  const heard = [];
  for (const [name, client] of Object.entries({ b, a })) {
    await client.subscribe({ resourceSubscriptions: ['note://shared'] }, () => heard.push(name));
  }
  await a.call('touch');
  await a.call('grow', { text: 'private' });
  expect(await alsoA.toolNames()).toContain('private');
  expect(await b.toolNames()).not.toContain('private');
  await expect.poll(() => heard).toEqual(['a']);
});
