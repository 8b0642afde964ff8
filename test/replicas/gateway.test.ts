// Three gateways behind the nginx config of the docs, on a real Redis.
import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { bearer, CAPABILITIES, caller, herald, stage, startGateway, TASKS } from '../gateway/helpers.js';
import { openSession, rpc, stateless, until, whole } from '../serving/wire.js';
import { fixture, root, scratch } from '../support/command.js';
import { freePort, startRedis } from './cluster.js';

async function startNginx(ports) {
  const [folder, port] = [scratch(), await freePort()];
  const site = /^```nginx\n(.*?)^```/ms
    .exec(readFileSync(join(root, 'docs/gateway.md'), 'utf8'))[1]
    .replace(/10\.0\.0\.(\d):3000/g, (_, number) => `127.0.0.1:${ports[number - 1]}`)
    .replace('listen 8080', `listen 127.0.0.1:${port}`);
  expect(site.match(/(?:listen|^ +server) \S+/gm)).toEqual(Array(4).fill(expect.stringContaining(' 127.0.0.1:')));
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  const main = `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${paths.join(' ')}\n${site}}`;
  writeFileSync(join(folder, 'nginx.conf'), main);
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn('nginx', ['-p', folder, '-e', 'error.log', '-c', 'nginx.conf'], { env, stdio: 'inherit' });
  onTestFinished(() => void child.kill('SIGKILL'));
  const url = `http://127.0.0.1:${port}/mcp`;
  await until(() => whole(new URL('/healthz', url), { method: 'GET' }).catch(() => {}));
  return url;
}

async function startCluster(settings = {}) {
  const scene = stage();
  const redis = await startRedis();
  const tokens = {
    metered: { token: 'token-metered', rateLimit: '5/h' },
    busy: { token: 'token-busy', rateLimit: '1000000/h' },
  };
  // An answer that was on its way through a killed replica is lost, and its call fails when the question expires.
  const gateway = { tokens, questionTimeout: '15s', ...settings };
  const start = async (name, port = 0) => {
    const env = { REPLICA: name };
    const servers = { modern: scene.local('modern', { env }), legacy: scene.local('legacy', { env }) };
    const replica = await startGateway(servers, { gateway, args: ['--redis', redis.url], port });
    await until(async () => (await replica.get('/readyz')).text.includes('"ready"'));
    return replica;
  };
  const [a, b, c] = await Promise.all(['a', 'b', 'c'].map((name) => start(name)));
  return { ...scene, redis, start, a, b, c, url: await startNginx([a, b, c].map(({ url }) => new URL(url).port)) };
}

/** Callers of both eras, and on HTTP+SSE, use servers of both eras, with and without questions and tasks, until `stop`. */
async function startLoad(url) {
  const calls = [];
  let running = true;
  const lanes = ['modern', 'legacy', 'sse'].flatMap((era) => [
    [era, 'modern__work', 0],
    [era, 'modern__work', 1],
    [era, 'modern__job', 1],
    [era, 'legacy__work', 0],
    [era, 'legacy__work', 2],
  ]);
  const loops = lanes.map(async ([era, name, times], lane) => {
    const [target, kind] = era === 'sse' ? [new URL('/sse', url).href, { transport: 'sse' }] : [url, { era }];
    const client = await caller(target, { ...kind, reply: times ? `r${lane}` : undefined, token: 'token-busy' });
    while (running) {
      const call = { lane, text: `${lane}-${calls.length}`, began: performance.now() };
      calls.push(call);
      const expected = times ? `${call.text}: ${Array(times).fill(`r${lane}`)}` : call.text;
      await client.call(name, { text: call.text, wait: 30, times }).then(
        (answer) => Object.assign(call, { right: answer === expected, answer }),
        (error) => Object.assign(call, { error: error.message }),
      );
      call.ended = performance.now();
      await sleep(20);
    }
  });
  return {
    calls,
    /** Until every lane has begun and finished some more calls. */
    async goOn() {
      const since = performance.now();
      await until(() =>
        lanes.every(
          (_, lane) => calls.filter((call) => call.lane === lane && call.began > since && call.ended).length >= 4,
        ),
      );
    },
    async stop() {
      running = false;
      await Promise.all(loops);
    },
  };
}

const _meta = { [CAPABILITIES]: { elicitation: {}, ...TASKS } };
const inputResponses = { 'question-1': { action: 'accept', content: { reply: 'yes' } } };

/** Begins a call, a question and a task on one replica. Each is then followed up through nginx. */
async function workOn(replica, name, { url, gate, noted }) {
  const [direct, balanced] = [await replica.client(), await caller(url)];
  const asking = { name: 'legacy__work', arguments: { text: `question-on-${name}`, times: 1 }, _meta };
  const { requestState } = await direct.send('tools/call', asking);
  const job = { name: 'modern__job', arguments: { text: `task-on-${name}`, wait: gate(name) }, _meta };
  const { taskId } = await direct.send('tools/call', job);
  const call = direct.call('modern__work', { text: `call-on-${name}`, wait: gate(name) }).catch((error) => error);
  await noted(`call-on-${name} ${name}`);
  return {
    call,
    answer: () => balanced.send('tools/call', { ...asking, requestState, inputResponses }),
    poll: () => balanced.send('tasks/get', { taskId }),
  };
}

test('under mixed load, a drain fails no call, a kill fails only its own, and nothing runs twice', async () => {
  const cluster = await startCluster();
  const { a, b, c, url, open, journal } = cluster;
  const load = await startLoad(url);
  await load.goOn();
  expect(new Set(journal().map((line) => line.split(' ')[1]))).toEqual(new Set(['a', 'b', 'c']));

  const drained = await workOn(a, 'a', cluster);
  a.child.kill('SIGTERM');
  await until(() =>
    a.get('/healthz').then(
      () => false,
      () => true,
    ),
  );
  open('a');
  expect(await drained.call).toBe('call-on-a');
  expect((await drained.answer()).content[0].text).toBe('question-on-a: yes');
  expect((await a.done).status).toBe(0);
  expect(await drained.poll()).toMatchObject({ status: 'completed', result: { content: [{ text: 'task-on-a' }] } });
  await load.goOn();
  expect(load.calls.filter((call) => call.ended && !call.right)).toEqual([]);

  const [lost, spared] = await Promise.all([workOn(b, 'b', cluster), workOn(c, 'c', cluster)]);
  const killed = performance.now();
  b.child.kill('SIGKILL');
  await b.done;
  const dead = performance.now();
  open('c');
  expect(await lost.call).toMatchObject({ outcomeUnknown: true });
  await expect(lost.answer()).rejects.toThrow('outcome is unknown');
  expect(await lost.poll()).toMatchObject({ status: 'failed' });
  expect(await spared.call).toBe('call-on-c');
  expect((await spared.answer()).content[0].text).toBe('question-on-c: yes');
  await expect.poll(spared.poll).toMatchObject({ status: 'completed' });
  await load.goOn();
  await load.stop();

  const failed = load.calls.filter((call) => !call.right);
  expect(failed.filter(({ error, began, ended }) => !error || began > dead || ended < killed)).toEqual([]);
  const runs = journal()
    .filter((line) => / [abc]$/.test(line))
    .map((line) => line.split(' ')[0]);
  expect(runs.length).toBeGreaterThanOrEqual(load.calls.length - failed.length);
  expect(runs.length).toBe(new Set(runs).size);
});

test('a rolling restart fails no call, and a new replica reports changes at once', async () => {
  const { a, b, c, url, start } = await startCluster();
  const load = await startLoad(url);
  for (const [name, old] of Object.entries({ a, b, c })) {
    await load.goOn();
    old.child.kill('SIGTERM');
    expect((await old.done).status).toBe(0);
    await start(name, new URL(old.url).port);
  }
  await load.stop();
  expect(load.calls.filter((call) => !call.right)).toEqual([]);

  const [uri, heard] = ['tooldock:modern:note://shared', []];
  await (await caller(url)).subscribe({ resourceSubscriptions: [uri] }, (_, params) => heard.push(params.uri));
  await (await (await start('d')).client()).call('modern__touch');
  await expect.poll(() => heard).toEqual([uri]);
});

test('a drain that runs out of time still leaves the results of finished tasks', async () => {
  const { a, url, gate, noted } = await startCluster({ drainTimeout: '1s' });
  const direct = await a.client();
  const { taskId } = await direct.send('tools/call', { name: 'modern__job', arguments: { text: 'done' }, _meta });
  const stuck = direct.call('modern__work', { text: 'stuck', wait: gate('never') }).catch(String);
  await Promise.all([noted('done a'), noted('stuck a')]);
  a.child.kill('SIGTERM');
  expect(await stuck).toContain('drainTimeout');
  await a.done;
  expect(await (await caller(url)).send('tasks/get', { taskId })).toMatchObject({ status: 'completed' });
});

test("a session's changed roots and visited links reach across replicas", async () => {
  const redis = await startRedis();
  const script = fixture('../../node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  const servers = { herald, everything: { command: process.execPath, args: [script] } };
  const [a, b] = await Promise.all([0, 1].map(() => startGateway(servers, { args: ['--redis', redis.url] })));
  const session = await openSession(a.url, { headers: bearer(), capabilities: { roots: { listChanged: true } } });
  const listening = await session.listen(undefined, b.url);

  await session.ask('tools/call', { name: 'herald__guarded', arguments: { text: 'x' } });
  await (await a.client()).call('herald__visit', { text: 'x' });
  await until(() => listening.messages.find(({ params }) => params?.elicitationId === 'x'));

  async function rootsSeenGiving(uri) {
    const stream = await session.post(rpc(1, 'tools/call', { name: 'everything__get-roots-list' }));
    // This server also asks of its own accord, soon after it starts.
    for (let at = 0; ; at++) {
      const { id, method, result } = await until(() => stream.messages.filter((message) => message.id)[at]);
      if (!method) return result.content[0].text;
      await session.post({ jsonrpc: '2.0', id, result: { roots: [{ uri }] } });
    }
  }
  expect(await rootsSeenGiving('file:///before')).toContain('file:///before');
  await session.post({ jsonrpc: '2.0', method: 'notifications/roots/list_changed' }, b.url);
  await expect.poll(() => rootsSeenGiving('file:///after')).toContain('file:///after');
});

test('replicas share news and rates, and without Redis stateless calls go on', async () => {
  const { a, b, url, redis } = await startCluster();
  const heard = new Set();
  const filter = { toolsListChanged: true, resourceSubscriptions: ['tooldock:legacy:note://shared'] };
  await (await a.client()).subscribe(filter, (method, params) => heard.add(params.uri ?? method));
  const elsewhere = await b.client();
  await until(async () => (await elsewhere.call('legacy__touch')) && heard.has(filter.resourceSubscriptions[0]));
  await elsewhere.call('modern__grow', { text: 'more' });
  await until(() => heard.has('notifications/tools/list_changed'));

  const statuses = async (token, count, name = 'modern__echo') => {
    const seen = [];
    while (seen.length < count) {
      const { status, last } = await whole(url, stateless('tools/call', { name }, bearer(token)));
      seen.push(last.result ? 'ok' : status);
    }
    return seen;
  };
  expect(await statuses('token-metered', 6)).toEqual(['ok', 'ok', 'ok', 'ok', 'ok', 429]);

  await redis.stop();
  for (const name of ['modern__echo', 'legacy__echo'])
    expect(await statuses('token-busy', 6, name)).toEqual(Array(6).fill('ok'));
  expect(await statuses('token-metered', 18)).toContain(429);
  expect(await a.get('/readyz')).toMatchObject({ status: 200, text: expect.stringContaining('degraded') });
  const person = await caller(url, { reply: 'back' });
  await expect(person.call('legacy__ask')).rejects.toThrow('The gateway could not serve this');

  heard.clear();
  await redis.start();
  await until(() => heard.has(filter.resourceSubscriptions[0]));
  await expect.poll(() => person.call('legacy__ask', { text: 'q' })).toBe('q: back');
});
