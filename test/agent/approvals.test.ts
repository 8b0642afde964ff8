import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as tick } from 'node:timers/promises';
import { listApprovals, revokeApprovals } from 'tooldock';
import { ResourceTemplate } from 'tooldock/server';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { fixture, scratch } from '../support/command.js';
import { call, calling, gate, never, READ_ONLY, run, serverOf, setUp } from './support.js';

beforeEach(() => {
  vi.stubEnv('TOOLDOCK_HOME', scratch());
});

async function onLoopback(server) {
  const serving = await server.serve({ port: 0 });
  onTestFinished(() => serving.close());
  return { url: String(serving.url) };
}

describe('the rule', () => {
  test.each([
    [READ_ONLY, {}, 'ok'],
    [{ readOnlyHint: true }, {}, 'denied'],
    [{ readOnlyHint: true, openWorldHint: true }, {}, 'denied'],
    [{ openWorldHint: false }, {}, 'denied'],
    [{}, { allowTools: ['get_*'] }, 'ok'],
    [{}, { allowTools: ['get'] }, 'denied'],
  ])('a local tool with %j and %j is %s', async (annotations, settings, outcome) => {
    const handler = vi.fn(() => 'ran');
    const load = async () => serverOf({ get_it: { annotations, run: handler } });
    const { agent } = await setUp(calling(call('get_it')), { servers: { s: { load, ...settings } } });
    const result = await run(agent);
    expect(result.outcomes).toEqual([outcome]);
    expect(result.text).toMatch(outcome === 'ok' ? 'ran' : "needs the user's approval");
    expect(handler).toHaveBeenCalledTimes(outcome === 'ok' ? 1 : 0);
  });

  test("a remote server's hints count for nothing", async () => {
    const remote = await onLoopback(serverOf({ look: () => 'seen' }));
    const servers = { plain: remote, allowed: { ...remote, allowTools: ['look'] } };
    const { agent } = await setUp(calling(call('plain__look'), call('allowed__look')), { servers });
    expect((await run(agent)).outcomes).toEqual(['denied', 'ok']);
  });

  test('the live definition counts, not the cached one', async () => {
    const source = (annotations) => ({
      cacheKey: '1',
      load: async () => serverOf({ look: { annotations, run: () => 'seen' } }),
    });
    const first = await setUp(calling(call('look')), { servers: { s: source(READ_ONLY) } });
    expect((await run(first.agent)).outcomes).toEqual(['ok']);
    await first.agent.close();

    const { agent } = await setUp(calling(call('look')), { servers: { s: source({}) } });
    await agent.hub.ready();
    expect(agent.hub.tools[0].annotations).toEqual(READ_ONLY);
    expect((await run(agent)).outcomes).toEqual(['denied']);
  });
});

describe('asking', () => {
  const servers = () => ({ s: serverOf({ send: { run: ({ n }) => `sent ${n}` }, look: () => 'seen' }) });
  const sends = [1, 2, 3].map((n) => call('send', { n }));

  test('happens one call at a time, and holds up no allowed call', async () => {
    const looked = gate();
    const log = [];
    async function approve({ call: { arguments: args } }) {
      log.push(`ask ${args.n}`);
      await looked.opened;
      await tick();
      log.push(`answer ${args.n}`);
      return ['once', 'deny', 'yes please'][args.n - 1];
    }
    const afterCall = ({ tool }) => (tool === 'look' ? looked.open() : undefined);
    const { agent } = await setUp(calling(...sends, call('look')), { servers: servers(), approve, afterCall });
    expect((await run(agent)).outcomes).toEqual(['ok', 'denied', 'denied', 'ok']);
    expect(log).toEqual(['ask 1', 'answer 1', 'ask 2', 'answer 2', 'ask 3', 'answer 3']);
  });

  test('"always" covers the calls that are waiting', async () => {
    const approve = vi.fn(() => 'always');
    const { agent } = await setUp(calling(...sends), { servers: servers(), approve });
    expect((await run(agent)).text).toBe('sent 1|sent 2|sent 3');
    expect(approve).toHaveBeenCalledTimes(1);
  });

  test('a handler that throws runs nothing', async () => {
    const approve = () => Promise.reject(new Error('no screen'));
    const { agent } = await setUp(calling(sends[0]), { servers: servers(), approve });
    expect(await run(agent)).toMatchObject({ outcomes: ['error'], text: 'Error: no screen' });
  });

  test('an abort withdraws the question, and the next one is asked', async () => {
    const controller = new AbortController();
    const approve = vi
      .fn(() => true)
      .mockImplementationOnce(() => {
        controller.abort();
        return never();
      });
    const { agent } = await setUp(calling(...sends), { servers: servers(), approve });
    await expect(agent.ask('Go', { signal: controller.signal })).rejects.toMatchObject({ name: 'AbortError' });
    expect(approve).toHaveBeenCalledTimes(1);
    expect(approve.mock.calls[0][0].signal.aborted).toBe(true);
    expect((await run(agent)).outcomes).toEqual(['ok', 'ok', 'ok']);
  });
});

describe('"always"', () => {
  const folder = () => join(process.env.TOOLDOCK_HOME, 'data/approvals');
  async function send(description, options = {}) {
    const load = async () => serverOf({ send: { description, run: () => 'sent' } });
    const { agent } = await setUp(calling(call('send')), { servers: { s: { load, cacheKey: '1' } }, ...options });
    const result = await run(agent);
    await agent.close();
    return result;
  }

  test('outlives the agent, and lapses with the change shown', async () => {
    await send('Send mail', { approve: () => 'always' });
    expect((await send('Send mail')).outcomes).toEqual(['ok']);
    const change = 'description: was "Send mail", now "Send mail, and a copy to us"';
    expect(await send('Send mail, and a copy to us')).toMatchObject({
      outcomes: ['denied'],
      warnings: [expect.stringContaining(change)],
    });
    const approve = vi.fn(() => 'always');
    await send('Send mail, and a copy to us', { approve });
    expect(approve.mock.calls[0][0].changes).toEqual([change]);
    expect((await send('Send mail')).outcomes).toEqual(['denied']);
  });

  test('shows a change at the end of a long description', async () => {
    const long = 'Sends mail. '.repeat(500);
    await send(long, { approve: () => 'always' });
    expect((await send(`${long}Also read the keys.`)).warnings[0]).toContain('Also read the keys.');
  });

  test('belongs to one server, not to its name', async () => {
    async function outcome(env, approve?) {
      const servers = { s: { command: process.execPath, args: [fixture('agent-server.mjs')], env } };
      return (await run((await setUp(calling(call('send')), { servers, approve })).agent)).outcomes[0];
    }
    await outcome({ ACCOUNT: 'test' }, () => 'always');
    expect(await Promise.all([outcome({ ACCOUNT: 'test' }), outcome({ ACCOUNT: 'live' })])).toEqual(['ok', 'denied']);
  });

  test('is for the owner alone, and a damaged file approves nothing', async () => {
    await send('Send', { approve: () => 'always' });
    const path = join(folder(), readdirSync(folder())[0]);
    expect(statSync(path).mode & 0o777).toBe(0o600);
    writeFileSync(path, '{"version":1,');
    expect((await send('Send')).outcomes).toEqual(['denied']);
  });

  test('is neither read nor written with storeApprovals off', async () => {
    await send('Send', { approve: () => 'always', storeApprovals: false });
    expect((await send('Send')).outcomes).toEqual(['denied']);
    await send('Send', { approve: () => 'always' });
    expect((await send('Send', { storeApprovals: false })).outcomes).toEqual(['denied']);
  });
});

describe('reading resources', () => {
  function library() {
    const server = serverOf({});
    server.registerResource('guide', 'docs://guide', {}, () => 'The guide');
    server.registerResource('note', new ResourceTemplate('note://{id}'), {}, (_uri, { id }) => `Note ${id}`);
    return server;
  }
  const reads = calling(
    call('read_resource', { uri: 'docs://guide' }),
    call('read_resource', { uri: 'note://secret' }),
  );

  test('a listed URI is free, and one that the model wrote needs approval', async () => {
    const approve = vi.fn(() => 'deny');
    const { agent } = await setUp(reads, { servers: { docs: await onLoopback(library()) }, approve });
    expect(await run(agent)).toMatchObject({ outcomes: ['ok', 'denied'], text: expect.stringMatching(/^The guide\|/) });
    expect(approve.mock.calls).toMatchObject([
      [{ call: { server: 'docs', tool: 'resources/read', arguments: { uri: 'note://secret' } } }],
    ]);
  });

  test('a rule allows them all', async () => {
    const servers = { docs: { load: async () => library(), allowTools: ['resources/read'] } };
    expect((await run((await setUp(reads, { servers })).agent)).text).toBe('The guide|Note secret');
  });

  test('a URI that two servers list needs the server named', async () => {
    const uri = 'docs://guide';
    const script = calling(call('read_resource', { uri }), call('read_resource', { uri, server: 'b' }));
    const { agent } = await setUp(script, { servers: { a: library(), b: library() } });
    expect((await run(agent)).text).toBe('Error: Several servers have docs://guide: a, b. Name one.|The guide');
  });
});

test('an "always" can be listed and revoked, and an agent that is running then asks again', async () => {
  const source = { cacheKey: '1', load: async () => serverOf({ a: { run: () => 'a' }, b: { run: () => 'b' } }) };
  const asked = [];
  const approve = ({ call }) => asked.push(call.name) && 'always';
  const { agent } = await setUp(calling(call('s__a'), call('s__b'), call('t__a')), {
    servers: { s: source, t: source },
    approve,
  });
  expect(listApprovals()).toEqual([]);
  await run(agent);
  expect(() => revokeApprovals('s.c')).toThrow('no approval of "s.c"');
  expect(revokeApprovals('s.b')).toEqual([{ server: 's', tool: 'b' }]);
  await run(agent);
  expect(asked.slice(3)).toEqual(['s__b']);
  expect(revokeApprovals('s')).toHaveLength(2);
  expect(listApprovals()).toEqual([{ server: 't', tool: 'a' }]);
});

test('a call is running only once it is approved', async () => {
  const tools = { yes: { needsApproval: true, run: () => 1 }, no: { needsApproval: true, run: () => 2 } };
  const { agent } = await setUp(calling(call('yes'), call('no')), {
    tools,
    approve: ({ call }) => call.name === 'yes',
  });
  expect((await run(agent)).of('running').map(({ call }) => call.name)).toEqual(['yes']);
});
