import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { connect } from 'tooldock';
import { describe, expect, test } from 'vitest';
import { startScript } from '../serving/wire.js';
import { fixture, runNode } from '../support/command.js';
import { echo, event, failure, first, legacy, listen, mock, modern, on, open, said, sse, transports } from './mocks.js';

const CHANGED = 'notifications/tools/list_changed';
const pause = (delay) => new Promise((resolve) => setTimeout(resolve, delay));

async function watch(client) {
  const news = [];
  await client.subscribe({ toolsListChanged: true }, (method) => news.push(method));
  return news;
}

describe.each(Object.keys(transports))('on the %s transport', (name) => {
  test.each([
    ['a dropped socket', (turn) => turn.response.destroy()],
    ['a 502', (turn) => turn.status(502)],
  ])('a call that met %s is not sent again', async (_, fault) => {
    const server = await mock(first('tools/call', fault), transports[name]());
    const client = await open(server.url);
    const error = await failure(echo(client));
    expect(error).toMatchObject({ outcomeUnknown: true, message: expect.stringMatching(/"echo".* is unknown/) });
    expect(server.all('tools/call')).toHaveLength(1);
    expect(await echo(client)).toBe('hello');
  });

  test('a list that met a dropped socket is asked for again', async () => {
    const server = await mock(
      first('tools/list', (turn) => turn.response.destroy()),
      transports[name](),
    );
    expect((await (await open(server.url)).listTools()).tools).toHaveLength(1);
  });

  test('many calls at once each get their own answer', async () => {
    const client = await open((await mock(transports[name]())).url);
    const texts = Array.from({ length: 60 }, (_, index) => `第 ${index}`);
    expect(await Promise.all(texts.map((text) => echo(client, text)))).toEqual(texts);
  });

  test('an oversized answer fails its call, names the setting, and costs nothing else', async () => {
    const client = await open((await mock(transports[name]())).url, { maxMessageBytes: 2000 });
    await expect(echo(client, '中'.repeat(1000))).rejects.toThrow(/maxMessageBytes/);
    await expect(echo(client, 'x'.repeat(500_000))).rejects.toThrow(/maxMessageBytes/);
    expect(await echo(client)).toBe('hello');
  });

  test('an over-deep answer names the setting', async () => {
    const client = await open((await mock(transports[name]())).url, { maxDepth: 8 });
    await expect(echo(client, [[[[[[[[1]]]]]]]])).rejects.toThrow(/maxDepth/);
  });

  test('a timeout names its setting and drops the request', async () => {
    const server = await mock(
      on('tools/call', () => {}),
      transports[name](),
    );
    const call = echo(await open(server.url), 'hello', { timeout: 500 });
    await expect(call).rejects.toThrow(/setting: timeout/);
    await expect.poll(() => server.all('tools/call').every(({ response }) => response.destroyed)).toBe(true);
    await expect.poll(() => server.all('notifications/cancelled')).toHaveLength(name === 'modern' ? 0 : 1);
  });

  test('headers go with every request', async () => {
    const server = await mock(transports[name]());
    const client = await open({ url: server.url, headers: { 'X-Key': 'k\n' } });
    await echo(client);
    await client.close();
    expect(new Set(server.seen.map(({ headers }) => headers['x-key']))).toEqual(new Set(['k']));
  });

  test('a script that forgets to close still ends', async () => {
    const server = await mock(transports[name]());
    expect(await runNode([fixture('remote-call.mjs'), server.url])).toMatchObject({ status: 0, stdout: 'hello\n' });
  });
});

describe.each(['modern', 'legacy'])("a call's own stream on the %s transport", (name) => {
  const serve = (handler) => mock(on('tools/call', handler), transports[name]());
  const answer = (turn, text) => event({ id: turn.message.id, result: said(text) });

  test('fails the call at once if it ends with no answer', async () => {
    const server = await serve((turn) => turn.stream().end(': bye\n\n'));
    await expect(echo(await open(server.url))).rejects.toMatchObject({ code: 'network', outcomeUnknown: true });
    expect(server.all('tools/call')).toHaveLength(1);
  });

  test('may come byte by byte, with a byte-order mark, CRLF and stray events', async () => {
    const server = await serve(async (turn) => {
      const stream = turn.stream();
      for (const byte of Buffer.from(`\uFEFFdata: ping\n\n${answer(turn, '中文😀')}`.replaceAll('\n', '\r\n'))) {
        await new Promise((resolve) => stream.write(Buffer.of(byte), () => setImmediate(resolve)));
      }
    });
    const oddities = [];
    expect(await echo(await open(server.url, { onOddity: ({ kind }) => oddities.push(kind) }))).toBe('中文😀');
    expect(oddities).toEqual(['stray-output']);
  });

  test('is closed if the server leaves it open, and does not hold a script', async () => {
    const server = await serve((turn) => void turn.stream().write(answer(turn, 'hello')));
    await echo(await open(server.url));
    expect(await runNode([fixture('remote-call.mjs'), server.url])).toMatchObject({ status: 0, stdout: 'hello\n' });
    await expect.poll(() => server.all('tools/call')[0].response.destroyed).toBe(true);
  });

  test('carries progress, which does not extend the total limit', async () => {
    const server = await serve(async (turn) => {
      const params = { progressToken: turn.message.params._meta.progressToken, progress: 0 };
      for (const stream = turn.stream(); !stream.destroyed; await pause(20)) {
        stream.write(event({ method: 'notifications/progress', params: { ...params, progress: ++params.progress } }));
      }
    });
    const call = echo(await open(server.url), 'hello', { timeout: 1000, maxTotalTimeout: 1200 });
    await expect(call).rejects.toThrow(/maxTotalTimeout/);
  });
});

describe('a session', () => {
  test('that the server forgot is replaced once, for all calls', async () => {
    const handler = legacy();
    const server = await mock(
      on('GET', (turn) => turn.status(405)),
      handler,
    );
    const client = await open(server.url);
    handler.forget();
    expect(await Promise.all(['a', 'b', 'c'].map((text) => echo(client, text)))).toEqual(['a', 'b', 'c']);
    expect(server.all('initialize').map(({ headers }) => headers['mcp-session-id'])).toEqual([undefined, undefined]);
    expect(server.seen.at(-1).headers).toMatchObject({ 'mcp-session-id': 's2', 'mcp-protocol-version': '2025-11-25' });
  });

  test('is replaced after a 400 about it, but not after a 400 about the call', async () => {
    const server = await mock(
      first('tools/list', (turn) => turn.error(400, -32000, 'Bad Request: No valid session ID provided', null)),
      on('tools/call', (turn) => turn.error(400, -32000, 'The browser session crashed')),
      legacy(),
    );
    const client = await open(server.url);
    expect((await client.listTools()).tools).toHaveLength(1);
    await expect(echo(client)).rejects.toThrow(/browser session crashed/);
    expect(server.all('tools/call')).toHaveLength(1);
  });

  test('that is refused again and again is not renewed without end', async () => {
    const server = await mock(
      on('tools/call', (turn) => turn.status(404)),
      legacy(),
    );
    await expect(echo(await open(server.url))).rejects.toThrow(/HTTP 404/);
    expect(server.all('tools/call')).toHaveLength(2);
  });

  test('outlives an outage', async () => {
    const handler = legacy();
    const server = await mock(handler);
    const client = await open(server.url);
    await server.stop();
    handler.forget();
    await expect(client.listTools()).rejects.toMatchObject({ message: expect.stringContaining('ECONNREFUSED') });
    const call = echo(client);
    await listen(createServer(server.handle), server.port);
    expect(await call).toBe('hello');
  });

  test('ends the connection if the server comes back in another era', async () => {
    let upgraded = false;
    const upgrade = (turn) => upgraded && (turn.rpc === 'initialize' ? modern(turn) : turn.status(404));
    const client = await open((await mock(upgrade, legacy())).url);
    upgraded = true;
    await expect(echo(client)).rejects.toMatchObject({ outcomeUnknown: false });
    expect((await client.closed).message).toMatch(/lost its session/);
  });

  test('is left even if the server ignores the DELETE', async () => {
    const server = await mock(
      on('DELETE', () => {}),
      legacy(),
    );
    await (await open(server.url)).close();
    await expect.poll(() => server.all('DELETE')[0]?.response.destroyed).toBe(true);
  });
});

describe('resumption', () => {
  const broken = on(
    'tools/call',
    (turn) => turn.stream().write('id: e1\nretry: 5\ndata:\n\n', () => turn.response.destroy()) || true,
  );
  const resuming = (handler) => (turn) => turn.headers['last-event-id'] === 'e1' && (handler(turn) ?? true);

  test('fetches the answer of a broken stream, through passing refusals', async () => {
    const refusals = [409, 503];
    const server = await mock(
      broken,
      resuming((turn) => {
        if (refusals.length > 0) return turn.status(refusals.shift());
        turn.stream().end(event({ id: server.all('tools/call')[0].message.id, result: said('late') }, 'e2'));
      }),
      legacy(),
    );
    expect(await echo(await open(server.url))).toBe('late');
    expect(server.all('tools/call')).toHaveLength(1);
  });

  test('in a forgotten session gives an unknown outcome, not a second call', async () => {
    const server = await mock(
      broken,
      resuming((turn) => turn.status(404)),
      legacy(),
    );
    await expect(echo(await open(server.url))).rejects.toMatchObject({ outcomeUnknown: true });
    expect(server.all('tools/call')).toHaveLength(1);
  });
});

describe('the listening stream', () => {
  test.each([400, 404, 405, 500])('may be refused with %i', async (status) => {
    const server = await mock(
      on('GET', (turn) => turn.status(status)),
      legacy(),
    );
    expect(await echo(await open(server.url))).toBe('hello');
    expect(server.all('initialize')).toHaveLength(1);
  });

  test('reconnects where it left off, past a 409', async () => {
    const server = await mock(
      first('GET', (turn) => turn.stream().end('id: g1\ndata:\n\n')),
      first('GET', (turn) => turn.status(409)),
      legacy(),
    );
    const news = await watch(await open(server.url));
    await expect.poll(() => server.all('GET')).toHaveLength(3);
    const { headers, response } = server.all('GET')[2];
    expect(headers['last-event-id']).toBe('g1');
    response.write(event({ method: CHANGED }));
    await expect.poll(() => news).toEqual([CHANGED]);
  });

  test('with no event ids reports, after a gap, that anything watched may have changed', async () => {
    const handler = legacy();
    const opening = { protocolVersion: '2025-06-18', capabilities: { resources: { subscribe: true } } };
    const subscribable = on('initialize', (turn) =>
      handler({ ...turn, result: (_, sent) => turn.result(opening, sent) }),
    );
    const client = await open((await mock(subscribable, handler)).url);
    const news = [];
    const filter = { toolsListChanged: true, resourceSubscriptions: ['file:///plan'] };
    await client.subscribe(filter, (method, params) => news.push(params?.uri ?? method));
    await expect.poll(() => handler.sessions.get('s1').stream).toBeDefined();
    expect(news).toEqual([]);
    handler.sessions.get('s1').stream.destroy();
    await expect.poll(() => news).toEqual([CHANGED, 'file:///plan']);
  });

  test('notices a restart with no call, and reports that anything may have changed', async () => {
    const handler = legacy();
    const news = await watch(await open((await mock(handler)).url));
    await expect.poll(() => handler.sessions.get('s1').stream).toBeDefined();
    handler.forget();
    await expect.poll(() => news).toEqual([CHANGED]);
  });

  test('of HTTP+SSE takes its calls with it, and comes back', async () => {
    const handler = sse();
    const server = await mock(
      first('tools/call', (turn) => turn.status(202) && handler.streams[0].destroy()),
      handler,
    );
    const client = await open(server.url);
    const news = await watch(client);
    await expect(echo(client)).rejects.toMatchObject({ outcomeUnknown: true });
    await expect.poll(() => news).toEqual([CHANGED]);
    expect(await echo(client)).toBe('hello');
    expect(server.all('tools/call')).toHaveLength(2);
  });
});

describe('a redirect', () => {
  const moved = (status, location) => (turn) => turn.request.url === '/mcp' && turn.status(status, { location });

  test.each([307, 308])('of %i to the other spelling is followed with body and headers, once', async (status) => {
    const server = await mock(moved(status, '/mcp/'), modern);
    expect(await echo(await open({ url: server.url, headers: { authorization: 'Bearer k' } }))).toBe('hello');
    expect(server.seen.map(({ request }) => request.url)).toEqual(['/mcp', '/mcp/', '/mcp/']);
    expect(server.seen[1].headers.authorization).toBe('Bearer k');
  });

  test('to another origin is named and not followed', async () => {
    const other = await mock(modern);
    const server = await mock(moved(307, other.url));
    await expect(connect({ url: server.url, headers: { 'x-key': 'k' } })).rejects.toThrow(other.url);
    expect(other.seen).toEqual([]);
  });

  test.each([
    [301, '/new', /redirects to .*\/new, which would drop/],
    [307, '/mcp', /after 5 redirects/],
    [307, 'http://[', /not a URL/],
  ])('of %i to %s is refused', async (status, location, message) => {
    await expect(connect({ url: (await mock(moved(status, location))).url })).rejects.toThrow(message);
  });
});

test('events whose lines end in CR arrive at once, and CRLF may be split anywhere', async () => {
  const answer = (turn) => event({ id: turn.message.id, result: said('hello') });
  const server = await mock(
    first('tools/call', (turn) => turn.stream().write(answer(turn).replaceAll('\n', '\r')) || true),
    on('tools/call', async (turn) => {
      const [head, rest] = answer(turn).split('"result"');
      turn.stream().write(`${head}\r`);
      await pause(50);
      turn.response.write(`\ndata: "result"${rest}`);
    }),
    modern,
  );
  const client = await open(server.url);
  expect([await echo(client), await echo(client)]).toEqual(['hello', 'hello']);
});

test('a compressed answer and a server that is down are not blamed on the URL', async () => {
  const zipped = on('tools/call', (turn) =>
    turn.response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('{}')),
  );
  await expect(echo(await open((await mock(zipped, modern)).url))).rejects.toThrow('a body in gzip');
  await expect(open((await mock((turn) => turn.status(502))).url)).rejects.toThrow('It may be down');
});

test('a call does not go to a socket that the server closed while the script was busy', async () => {
  const { url } = await startScript([fixture('closes-idle-sockets.mjs')]);
  const client = await open(url);
  await echo(client);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
  expect(await echo(client)).toBe('hello');
});

test('a notification and an answer that met a dropped socket are sent again', async () => {
  const drop = (turn) => turn.response.destroy();
  let call;
  const server = await mock(
    first('notifications/initialized', drop),
    first('POST', drop),
    on('POST', (turn) => turn.status(202) && call.response.end(event({ id: call.message.id, result: said('hello') }))),
    on('tools/call', (turn) => {
      call = turn;
      turn.stream().write(event({ id: 'question', method: 'ping' }));
    }),
    legacy(),
  );
  expect(await echo(await open(server.url))).toBe('hello');
  expect(server.all('notifications/initialized')).toHaveLength(2);
});
