import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { SignJWT } from 'jose';
import { expect, test } from 'vitest';
import { readSettings } from '../../src/gateway/settings.js';
import { stateless, until, whole } from '../serving/wire.js';
import { fixture, root, runCommand, scratch } from '../support/command.js';
import { bearer, counter, stage, startGateway, TOKEN, writeConfig } from './helpers.js';

const echo = { name: 'echo', arguments: { text: 'hi' } };

test('HTTP is closed without the token that the gateway makes and prints, and to other origins', async () => {
  const gateway = await startGateway({ one: stage().local('modern') }, { env: { TOOLDOCK_TOKEN: undefined } });
  const snippet = await until(() => /^\{.*^\}/ms.exec(gateway.output.stderr)?.[0]);
  const { url, headers } = JSON.parse(snippet).mcpServers.tooldock;
  const post = (more) => whole(url, stateless('tools/call', echo, more));
  expect((await post(headers)).last.result.content[0].text).toBe('hi');
  expect([(await post({})).status, (await post(bearer('wrong'))).status]).toEqual([401, 401]);
  expect([(await gateway.get('/sse')).status, (await gateway.get('/metrics')).status]).toEqual([401, 401]);
  expect((await post({ ...headers, origin: 'https://evil.example' })).status).toBe(403);
});

test.each([
  [['--port', '0', '--no-auth', '--host', '0.0.0.0'], undefined, 'loopback only'],
  [['--redis', 'redis://127.0.0.1:1'], undefined, 'needs --port'],
  [['--port', '0', '--redis', 'redis://127.0.0.1:1'], undefined, 'Replicas need the same token'],
  [['--port', '0'], { tokens: { a: { token: 'long-enough', tool: ['x'] } } }, 'no setting "tool". Did you mean'],
  [['--port', '0'], { tokens: { a: 'long-enough', b: 'long-enough' } }, 'the same token'],
  [['--port', '0'], { tokens: { a: `\${NOT_SET_ANYWHERE}` } }, 'NOT_SET_ANYWHERE'],
])('%j with %j is refused', async (args, section, message) => {
  const { status, stderr } = await runCommand(['serve', '--config', writeConfig({}, section), ...args]);
  expect({ status, stderr }).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test('the config in the docs is valid', () => {
  const [, config] = /^```json\n(.*?)^```/ms.exec(readFileSync(join(root, 'docs/gateway.md'), 'utf8'));
  expect(readSettings(JSON.parse(config).gateway)).toMatchObject({
    questionTimeout: 300_000,
    tokens: { support: { rateLimit: { requests: 600, window: 60_000 } } },
  });
});

test('any gateway section is read or refused in words', () => {
  const keys = fc.constantFrom(
    'tokens',
    'jwt',
    'token',
    'tools',
    'rateLimit',
    'maxQueue',
    'queueTimeout',
    'issuer',
    '__proto__',
  );
  const section = fc.anything({
    key: keys,
    maxDepth: 3,
    values: [fc.string(), fc.integer(), fc.constantFrom(null, true, '5/s')],
  });
  const reads = (value) => {
    try {
      return readSettings(value).maxQueue > 0;
    } catch (error) {
      return error.name === 'UsageError';
    }
  };
  fc.assert(fc.property(section, reads), { seed: 1, numRuns: 500 });
});

test('an allow-list holds for lists, calls, search, prompts, resources and subscriptions', async () => {
  const { local } = stage();
  const tokens = {
    narrow: { token: 'token-narrow', tools: ['a__ech*'] },
    half: { token: 'token-half', servers: ['b'] },
  };
  const gateway = await startGateway(
    { a: local('modern'), b: local('legacy') },
    { gateway: { tokens }, args: ['--search'] },
  );
  const [narrow, half, all] = await Promise.all(
    ['token-narrow', 'token-half', TOKEN].map((token) => gateway.client({ token })),
  );
  const { tools } = await narrow.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['find_tools', 'call_tool']);
  expect(tools[0].description).toMatch(/Servers:\n- a \(1\): echo$/);
  expect(await all.call('find_tools', { query: 'inspect' })).toContain('b__inspect');
  expect(await narrow.call('find_tools', { query: 'inspect' })).not.toContain('inspect');
  expect(await narrow.call('call_tool', { name: 'a__echo', arguments: { text: 'yes' } })).toBe('yes');
  expect(await narrow.call('call_tool', { name: 'a__inspect' })).toContain('There is no tool');
  for (const name of ['a__inspect', 'b__echo', 'only_with_sampling'])
    await expect(narrow.call(name)).rejects.toThrow('There is no tool');

  expect([(await narrow.listPrompts()).prompts, (await narrow.listResources()).resources]).toEqual([[], []]);
  expect((await half.listPrompts()).prompts.map(({ name }) => name)).toEqual(['b__greet']);
  expect(half.server.instructions).not.toContain('modern');
  for (const uri of ['note://modern', 'tooldock:a:note://shared']) {
    await expect(half.readResource({ uri })).rejects.toThrow('There is no resource');
    expect((await half.subscribe({ resourceSubscriptions: [uri] }, () => {})).granted).toEqual({});
  }
  await expect(half.getPrompt({ name: 'a__greet' })).rejects.toThrow('There is no prompt');
  expect(await half.readResource({ uri: 'note://legacy' })).toMatchObject({ cacheScope: 'private' });
  expect((await gateway.get('/metrics', bearer('token-half'))).status).toBe(403);

  const person = await gateway.client({ reply: 'me' });
  expect(await person.call('call_tool', { name: 'b__ask', arguments: { text: 'who' } })).toBe('who: me');
});

test('rates and concurrency are limited for each token', async () => {
  const scene = stage();
  const tokens = {
    slow: { token: 'token-slow', rateLimit: '2/h' },
    single: { token: 'token-single', maxConcurrent: 1 },
  };
  const gateway = await startGateway(
    { one: scene.local('modern', { excludeTools: ['crash'] }) },
    { gateway: { tokens } },
  );
  expect(
    await (await gateway.client({ token: 'token-slow', reply: 'a', era: 'legacy' })).call('ask', { times: 3 }),
  ).toBe(': a,a,a');
  expect((await gateway.raw('tools/list', {}, 'token-slow')).status).toBe(200);
  const refused = await gateway.raw('tools/call', echo, 'token-slow');
  expect(refused).toMatchObject({
    status: 429,
    headers: { 'retry-after': expect.stringMatching(/^3\d{3}$/) },
    text: expect.stringContaining('rateLimit'),
  });
  expect((await gateway.raw('tools/call', { ...echo, requestState: 'made up' }, 'token-slow')).last.error.code).toBe(
    429,
  );

  const running = gateway.raw(
    'tools/call',
    { name: 'chatter', arguments: { text: 'x', wait: scene.gate('go') } },
    'token-single',
  );
  await scene.noted('waiting x');
  expect(await gateway.raw('tools/call', echo, 'token-single')).toMatchObject({
    status: 429,
    text: expect.stringContaining('maxConcurrent'),
  });
  scene.open('go');
  await running;
  expect((await gateway.raw('tools/call', echo, 'token-single')).status).toBe(200);
  expect((await gateway.raw('tools/call', { name: 'crash' })).text).toContain('There is no tool');
});

test("a JWT's claims narrow what the config allows, and set its rate", async () => {
  const jwt = { issuer: 'https://id.example', audience: 'tools', secret: 's'.repeat(32), tools: ['echo', 'link'] };
  const sign = (claims, audience = 'tools') =>
    new SignJWT({ sub: 'li', iss: jwt.issuer, aud: audience, ...claims })
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime('1h')
      .sign(Buffer.from(jwt.secret));
  const gateway = await startGateway({ one: stage().local('modern') }, { gateway: { jwt } });
  const names = async (claims) => (await gateway.client({ token: await sign(claims) })).toolNames();
  expect(await names({})).toEqual(['echo', 'link']);
  expect(await names({ tools: 'echo inspect' })).toEqual(['echo']);
  expect(await names({ tools: 7 })).toEqual([]);
  await expect(names({ rate_limit: 'lots' })).rejects.toThrow('rate_limit');
  expect((await gateway.raw('tools/list', {}, await sign({}, 'elsewhere'))).status).toBe(401);
  const token = await sign({ rate_limit: '1/h' });
  expect([
    (await gateway.raw('tools/call', echo, token)).status,
    (await gateway.raw('tools/call', echo, token)).status,
  ]).toEqual([200, 429]);
});

test("trace context goes upstream, and the caller's token does not", async () => {
  const scene = stage();
  const servers = { near: scene.local('legacy', { inheritEnv: true }), far: await scene.remote('legacy') };
  const gateway = await startGateway(servers);
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
  for (const name of ['near__inspect', 'far__inspect']) {
    const { last } = await whole(
      gateway.url,
      stateless('tools/call', { name }, { ...bearer(), traceparent, tracestate: 'k=v' }),
    );
    expect(JSON.parse(last.result.content[0].text)._meta).toMatchObject({ traceparent, tracestate: 'k=v' });
    expect(last.result.content[0].text).not.toContain(TOKEN);
  }
  expect(gateway.output.stderr).not.toContain(TOKEN);
});

test("a server's stderr and secrets reach the operator, not the caller", async () => {
  const gateway = await startGateway({ one: stage().local('modern') });
  const { last, text } = await gateway.raw('tools/call', { name: 'crash' });
  expect(last.error).toMatchObject({ message: expect.stringContaining('one stopped'), data: { outcomeUnknown: true } });
  expect(text).not.toContain('vault');
  await until(() => gateway.output.stderr.includes('/srv/vault'));

  await gateway.rewrite({ one: { command: '/opt/hidden/program' } });
  expect((await gateway.raw('tools/call', echo)).last.error.message).toMatch(
    /^one could not start\. The gateway's log/,
  );
  await gateway.rewrite({
    one: { command: process.execPath, args: [fixture('gateway-mirror.mjs')], env: { API_KEY: 'sk-123456' } },
  });
  expect((await gateway.raw('vendor/leak')).last.error).toEqual({
    code: 7,
    message: 'Bad key [secret]',
    data: { key: '[secret]' },
  });

  const env = { PHRASE: 'opensesame', PLACE: '/srv/vault' };
  const script = `process.env['API_KEY'] = process.env.PHRASE + ' of ' + process.env.PLACE; import(process.argv[1])`;
  await gateway.rewrite({
    one: { command: process.execPath, args: ['-e', script, fixture('gateway-mirror.mjs')], env },
  });
  expect((await gateway.raw('vendor/leak')).last.error.message).toBe('Bad key [secret] of [secret]');
});

test.each(['modern', 'legacy'])(
  "a %s server's key is masked in its logs and tool errors, and results stay exact",
  async (era) => {
    const gateway = await startGateway({ one: stage().local(era, { env: { API_KEY: 'sk-123456' } }) });
    const [client, text] = [await gateway.client(), 'Bad key sk-123456'];
    expect([await client.call('chatter', { text }), client.logs]).toEqual([text, ['Bad key [secret]']]);
    for (const name of era === 'modern' ? ['work', 'job'] : ['work']) {
      expect(await client.callTool({ name, arguments: { text, fail: true } })).toMatchObject({
        isError: true,
        content: [{ text: expect.stringContaining('Bad key [secret]') }],
      });
    }
    expect(gateway.output.stderr).not.toContain('sk-123456');
  },
);

test('so is whatever the config put into a server, in any part of a tool error, but for paths and words', async () => {
  const env = { CONN: 'Server=db;Pwd=${SQL}', DATA: '/srv/files', FORMAT: 'plain' };
  Object.assign(env, { A_KEY: 'content', B_KEY: 'resource', C_KEY: 'data', AUTH_LOG_LEVEL: 'warning' });
  const gateway = await startGateway(
    { one: { ...counter, env }, two: stage().local('legacy', { env }) },
    { env: { SQL: 'hunter-2' } },
  );
  const [client, steps] = [await gateway.client(), []];
  await client.call('two__chatter', { text: 'Pwd=hunter-2' }, { onprogress: ({ message }) => steps.push(message) });
  expect([client.logs, steps]).toEqual([['Pwd=[secret]'], ['Pwd=[secret]']]);

  await gateway.rewrite({ one: { ...counter, env } });
  const failure = (word) => ({
    isError: true,
    content: [
      { type: 'text', text: 'No plain text in /srv/files' },
      { type: 'resource', resource: { uri: `db://${word}`, text: word } },
    ],
    _meta: { 'x/cause': word },
  });
  expect(await client.send('vendor/say', { result: failure('hunter-2') })).toMatchObject(failure('[secret]'));
});

test('refused requests are counted, and like ones share a line of the audit log', async () => {
  const [audit, scene] = [join(scratch(), 'audit.jsonl'), stage()];
  const gateway = await startGateway(
    { one: scene.local('modern') },
    { args: ['--audit', audit], gateway: { maxInFlight: 1 } },
  );
  await Promise.all(Array.from({ length: 100 }, () => gateway.raw('tools/list', {}, 'hunter2')));
  await whole(gateway.url, stateless('tools/list', {}, { ...bearer(), origin: 'https://hunter2.example' }));
  const running = gateway.raw('tools/call', { name: 'chatter', arguments: { text: 'x', wait: scene.gate('go') } });
  await scene.noted('waiting x');
  await gateway.raw('tools/list');
  scene.open('go');
  await running;
  const { text: metrics } = await gateway.get('/metrics', bearer());
  expect(metrics.match(/(?<=^tooldock_refusals_total).*/gm)).toEqual([
    '{status="401"} 100',
    '{status="403"} 1',
    '{status="503"} 1',
  ]);
  gateway.child.kill();
  await gateway.done;

  const text = readFileSync(audit, 'utf8');
  const refusals = text.match(/.*"refused".*/g).map((line) => JSON.parse(line));
  const strangers = refusals.filter(({ status }) => status === 401);
  expect(strangers.reduce((sum, { count }) => sum + count, 0)).toBe(100);
  expect(strangers.length).toBeLessThan(100);
  expect(refusals.slice(strangers.length)).toMatchObject([
    { v: 1, status: 403, count: 1 },
    { caller: 'default', status: 503, count: 1 },
  ]);
  expect(text).not.toContain('hunter2');
});

test('the audit log says who called what, with no values and no tokens', async () => {
  const audit = join(scratch(), 'audit.jsonl');
  const gateway = await startGateway({ one: stage().local('modern') }, { args: ['--audit', audit] });
  const traceId = 'a'.repeat(32);
  await gateway.raw('tools/call', {
    name: 'echo',
    arguments: { text: 'hunter2' },
    _meta: { traceparent: `00-${traceId}-${'b'.repeat(16)}-01` },
  });
  await gateway.raw('resources/read', { uri: 'page://hunter2' });
  await gateway.raw('tools/call', { name: 'hunter2' });
  gateway.child.kill();
  await gateway.done;
  const text = readFileSync(audit, 'utf8');
  expect(
    text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { v: 1, caller: 'default', method: 'tools/call', server: 'one', name: 'echo', outcome: 'ok', traceId },
    { method: 'resources/read', outcome: 'ok' },
    { outcome: 'error', code: -32602 },
  ]);
  expect(text).not.toMatch(new RegExp(`hunter2|${TOKEN}`));
  expect(statSync(audit).mode & 0o077).toBe(0);
});

test("a pattern for one server's tools does not reach a server whose name begins alike", async () => {
  const mirror = { command: process.execPath, args: [fixture('gateway-mirror.mjs'), 'modern'] };
  const tokens = {
    docs: { token: 'token-of-docs', tools: ['docs__*'] },
    admin: { token: 'token-of-admin', tools: ['docs__admin__*'] },
  };
  const gateway = await startGateway({ docs: mirror, docs__admin: mirror, docs_: mirror }, { gateway: { tokens } });
  const docs = await gateway.client({ token: 'token-of-docs' });
  expect(await docs.toolNames()).toEqual(['docs__mirror']);
  await expect(docs.call('docs__admin__mirror')).rejects.toThrow('no tool');
  expect(await (await gateway.client({ token: 'token-of-admin' })).toolNames()).toEqual(['docs__admin__mirror']);
});

test('a handshake-era client that brings request state of its own is counted', async () => {
  const tokens = { slow: { token: 'token-of-slow', rateLimit: '1/day' } };
  const gateway = await startGateway({ one: stage().local('modern') }, { gateway: { tokens } });
  const [modern, legacy] = await Promise.all(
    ['modern', 'legacy'].map((era) => gateway.client({ token: 'token-of-slow', reply: 'ok', era })),
  );
  const { requestState } = await modern.send('tools/call', { name: 'ask', arguments: {} });
  await expect(legacy.send('tools/call', { name: 'ask', arguments: {}, requestState })).rejects.toThrow('rateLimit');
});
