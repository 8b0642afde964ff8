import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../replicas/cluster.js';
import { hello, startScript, until } from '../serving/wire.js';
import { cli, fixture, runCommand, scratch, startCommand } from '../support/command.js';
import { bearer, CAPABILITIES, caller, stage, startGateway, TOKEN, upstreamScript, writeConfig } from './helpers.js';

const status = async (gateway) => JSON.parse((await gateway.get('/readyz')).text).status;

test('a reload drops no call and no open question, keeps unchanged servers, and revokes tokens', async () => {
  const scene = stage();
  const kept = scene.local('modern');
  const gateway = await startGateway(
    { kept, changed: scene.local('legacy') },
    { gateway: { tokens: { old: 'token-of-old' } } },
  );
  const client = await gateway.client();
  const { pid } = await client.inspect('kept__inspect');
  const heard = [];
  await client.subscribe({ toolsListChanged: true }, (method) => heard.push(method));
  const asking = { name: 'changed__ask', arguments: { text: 'q' }, _meta: { [CAPABILITIES]: { elicitation: {} } } };
  const { requestState } = await client.send('tools/call', asking);
  const running = client.call('changed__chatter', { text: 'slow', wait: scene.gate('go') });
  await scene.noted('waiting slow');
  const before = await client.inspect('changed__inspect');

  await gateway.rewrite(
    { kept, renamed: scene.local('modern', { env: { LABEL: 'new' } }) },
    { tokens: { new: 'token-of-new' } },
  );
  expect((await client.inspect('renamed__inspect')).label).toBe('new');
  expect((await client.inspect('kept__inspect')).pid).toBe(pid);
  await until(() => heard.length > 0);
  const statuses = await Promise.all(
    ['token-of-old', 'token-of-new'].map(async (token) => (await gateway.raw('tools/list', {}, token)).status),
  );
  expect(statuses).toEqual([401, 200]);

  scene.open('go');
  expect(await running).toBe('slow');
  const inputResponses = { 'question-1': { action: 'accept', content: { reply: 'a' } } };
  expect((await client.send('tools/call', { ...asking, requestState, inputResponses })).content[0].text).toBe('q: a');
  await expect
    .poll(() => {
      try {
        return process.kill(before.pid, 0);
      } catch {
        return false;
      }
    })
    .toBe(false);

  await gateway.rewrite({}, { tokns: {} });
  expect(gateway.output.stderr).toContain('no setting "tokns"');
  expect(await client.call('kept__echo', { text: 'still' })).toBe('still');
});

test("on stdio, the user's config may appear late, and servers still learn what the client can answer", async () => {
  const home = scratch();
  const { child, output } = startCommand(['serve'], { env: { TOOLDOCK_HOME: home }, keepInput: true });
  onTestFinished(() => void child.kill('SIGKILL'));
  const ask = async (id, method, params) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
    return until(() => output.stdout.split('\n').find((line) => line.includes(`"id":${id},`)));
  };
  await ask(1, 'ping');
  expect(output.stderr).toBe('');
  await runCommand(['add', 'one', '--', process.execPath, upstreamScript, 'legacy'], { env: { TOOLDOCK_HOME: home } });
  await until(() => output.stderr.includes('Reloaded'));
  await ask(2, 'initialize', hello('2025-11-25', { sampling: {} }).params);
  expect(await ask(3, 'tools/list')).toContain('"only_with_sampling"');
});

test('SIGTERM lets the calls in flight finish, and leaves no process', async () => {
  const scene = stage();
  const gateway = await startGateway({ one: scene.local('legacy') });
  const client = await gateway.client();
  const { pid } = await client.inspect();
  const running = client.call('chatter', { text: 'last', wait: scene.gate('go') });
  await scene.noted('waiting last');
  gateway.child.kill('SIGTERM');
  await until(() =>
    gateway.get('/readyz').then(
      ({ status }) => status === 503,
      () => true,
    ),
  );
  scene.open('go');
  expect(await running).toBe('last');
  expect((await gateway.done).status).toBe(0);
  expect(() => process.kill(pid, 0)).toThrow('ESRCH');
});

test('health, readiness and metrics tell the state of the servers', async () => {
  const scene = stage();
  const broken = { command: 'no-such-program' };
  const gateway = await startGateway(
    { 'o"ne': scene.local('modern') },
    { gateway: { maxInFlight: 1, maxWatched: 2, maxSubscribedResources: 3 } },
  );
  expect((await gateway.get('/healthz')).status).toBe(200);
  await expect.poll(() => status(gateway)).toBe('ready');
  const running = gateway.raw('tools/call', { name: 'chatter', arguments: { text: 'x', wait: scene.gate('go') } });
  await scene.noted('waiting x');
  expect(await gateway.raw('tools/list')).toMatchObject({ status: 503, text: expect.stringContaining('maxInFlight') });
  scene.open('go');
  await running;
  const notifications = { resourceSubscriptions: ['page://1', 'page://2', 'page://3'] };
  expect((await gateway.raw('subscriptions/listen', { notifications })).text).toContain('maxWatched');
  notifications.resourceSubscriptions.push('page://4');
  expect((await gateway.raw('subscriptions/listen', { notifications })).text).toContain('maxSubscribedResources');

  const { text } = await gateway.get('/metrics', bearer());
  expect(text).toContain('tooldock_requests_total{method="tools/call",server="o\\"ne",outcome="ok"} 1\n');
  expect(text).toContain('tooldock_request_duration_seconds_bucket{method="tools/call",server="o\\"ne",le="+Inf"} 1\n');
  for (const line of text.trim().split('\n')) expect(line).toMatch(/^(# (HELP|TYPE) \w+ .+|\w+(\{.+\})? [\d.e-]+)$/);

  await gateway.rewrite({ 'o"ne': scene.local('modern'), broken });
  await expect.poll(() => status(gateway)).toBe('degraded');
  await gateway.rewrite({ broken });
  await expect.poll(() => status(gateway)).toBe('failed');
});

test.each(['modern', 'legacy'])(
  'a remote %s server that has gone shows in readiness, metrics and errors',
  async (era) => {
    const remote = await startScript([upstreamScript, era, 'http']);
    const gateway = await startGateway({ far: { url: remote.url } });
    await expect.poll(() => status(gateway)).toBe('ready');
    await remote.stop('SIGKILL');
    await expect.poll(() => status(gateway)).toBe('failed');
    expect(await gateway.metrics()).toContain('tooldock_server_up{server="far"} 0');
    expect((await gateway.raw('tools/call', { name: 'echo' })).last.error.message).toMatch(/^far could not be reached/);

    await startScript([upstreamScript, era, 'http'], { PORT: new URL(remote.url).port });
    await expect.poll(() => status(gateway)).toBe('ready');
  },
);

test('a task that nobody polls is forgotten after taskTtl', async () => {
  const mirror = { command: process.execPath, args: [fixture('gateway-mirror.mjs'), 'modern'] };
  const gateway = await startGateway({ mirror }, { gateway: { taskTtl: '50ms' } });
  const client = await gateway.client();
  const { taskId } = await client.send('vendor/task');
  await until(async () => (await gateway.get('/metrics', bearer())).text.includes('tooldock_tasks_running 0'));
  await expect(client.send('tasks/get', { taskId })).rejects.toThrow('taskTtl');
});

test('--record sees the traffic of every process, and no token', async () => {
  const recording = join(scratch(), 'traffic.jsonl');
  const gateway = await startGateway(
    { one: stage().local('legacy', { maxProcesses: 2 }) },
    { args: ['--record', recording] },
  );
  await (await gateway.client()).call('echo', { text: 'in the shared one' });
  await (await gateway.client({ reply: 'in the leased one' })).call('ask');
  gateway.child.kill();
  await gateway.done;
  const text = readFileSync(recording, 'utf8');
  expect(text).toMatch(/in the shared one.*in the leased one/s);
  expect(text).not.toContain(TOKEN);
});

test('a required server that cannot start stops the gateway', async () => {
  const config = writeConfig({ broken: { command: 'no-such-program', required: true } });
  expect(await runCommand(['serve', '--config', config, '--port', '0'])).toMatchObject({ status: 1 });
});

test('a config that lists the gateway as a command costs only that entry', async () => {
  const config = join(scratch(), 'mcp.json');
  const itself = { command: process.execPath, args: [cli, 'serve', '--config', config] };
  writeConfig({ one: stage().local('modern'), itself }, undefined, config);
  const stderr = [];
  const client = await caller(itself, { onStderr: (line) => stderr.push(line) });
  await until(() => stderr.join().includes('started by itself'));
  await until(async () => (await client.toolNames()).includes('one__echo'));
  expect((await client.toolNames()).filter((name) => !name.startsWith('one__'))).toEqual([]);
});

test('so does a config that lists its URL', async () => {
  const port = await freePort();
  const itself = { url: `http://127.0.0.1:${port}/mcp`, headers: bearer() };
  const gateway = await startGateway({ one: stage().local('modern'), itself }, { port });
  await until(() => gateway.output.stderr.includes('the gateway itself'));
  const client = await gateway.client();
  await until(async () => (await client.toolNames()).includes('one__echo'));
  expect((await client.toolNames()).filter((name) => !name.startsWith('one__'))).toEqual([]);
});

test('gateways that list each other share their own tools, and pass nothing round', async () => {
  const mirror = { command: process.execPath, args: [fixture('gateway-mirror.mjs'), 'modern'] };
  const a = await startGateway({ x: mirror, y: mirror });
  const b = await startGateway({ z: mirror, a: { url: a.url, headers: bearer() } });
  const [ofA, ofB] = [await a.client(), await b.client()];
  await a.rewrite({ x: mirror, b: { url: b.url, headers: bearer() } });
  await expect.poll(ofA.toolNames, { timeout: 20_000 }).toEqual(['x__mirror', 'b__z__mirror']);
  await expect.poll(ofB.toolNames, { timeout: 20_000 }).toEqual(['z__mirror', 'a__x__mirror']);
  expect(await ofA.callTool({ name: 'b__z__mirror' })).toHaveProperty('x-request');
  await expect(ofA.readResource({ uri: 'note://nowhere' })).rejects.toThrow('none has it');
});
