import { join } from 'node:path';
import { connect, LocalError, McpError } from 'tooldock';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scratch } from '../support/command.js';
import { linesOf, odd, textOf } from '../support/odd.js';

async function open(faults = '', options = {}, env = {}) {
  const oddities = [];
  const client = await connect(odd(faults, env), { name: 'odd', onOddity: (each) => oddities.push(each), ...options });
  onTestFinished(() => client.close());
  return { client, oddities, kinds: () => oddities.map(({ kind }) => kind).filter((kind) => kind !== 'null-field') };
}
const toolNames = async (client) => (await client.listTools()).tools.map(({ name }) => name);

describe('finding the era', () => {
  test.each(['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])('speaks %s', async (VERSION) => {
    const { client } = await open('', {}, { VERSION });
    expect(client.server).toMatchObject({ era: 'legacy', protocolVersion: VERSION, instructions: 'Be odd.' });
    expect(await textOf(client, 'raw')).not.toContain('io.modelcontextprotocol');
  });

  test.each([
    ['ignores-probe', 1],
    ['dies-of-probe', 2],
    ['lax', 1],
  ])('connects to a server that is %s, in %i start(s)', async (fault, count) => {
    const STARTS = join(scratch(), 'starts');
    const { client } = await open(fault, {}, { STARTS });
    expect(await textOf(client, 'echo', { message: 'hi' })).toBe('hi');
    expect(linesOf(STARTS)).toHaveLength(count);
  });

  test('refuses a revision from the future by name', async () => {
    await expect(open('', {}, { VERSION: '2031-01-01' })).rejects.toThrow(/odd speaks protocol 2031-01-01/);
  });
});

describe('what a server prints', () => {
  test.each(['banner', 'glued'])('%s text on stdout is a log, reported once', async (fault) => {
    const lines = [];
    const { client, kinds } = await open(fault, { onStderr: (line) => lines.push(line) });
    expect(await textOf(client, 'echo', { message: '{"id":1}' })).toBe('{"id":1}');
    expect(kinds()).toEqual(['stray-output']);
    expect(lines[0]).toMatch(/Odd server v1|working/);
  });

  test.each(['bytewise', 'crlf', 'string-ids'])('%s output reads like any other', async (fault) => {
    const { client, kinds } = await open(fault);
    expect(await textOf(client, 'echo', { message: '中文😀' })).toBe('中文😀');
    expect(kinds()).toEqual([]);
  });

  test('bytes that are not UTF-8 are named', async () => {
    const { client, oddities } = await open();
    expect(await textOf(client, 'echo', { message: '\ufffd' })).toBe('\ufffd');
    expect(oddities.map(({ kind }) => kind)).not.toContain('invalid-encoding');
    await textOf(client, 'gbk');
    expect(oddities.at(-1).message).toContain('not UTF-8');
  });

  test('a 20 MB result arrives whole', async () => {
    const { client } = await open();
    expect((await textOf(client, 'big', { bytes: 20e6 })).length).toBe(20e6);
  });

  test('a result past the limit fails that call alone', async () => {
    const { client } = await open('', { maxMessageBytes: 100_000 });
    const slow = textOf(client, 'steps', { count: 3, pause: 30 });
    await expect(textOf(client, 'big', { bytes: 1e6 })).rejects.toThrow(/more than 100000 bytes.*maxMessageBytes/);
    expect(await slow).toBe('done');
  });

  test.each([
    ['cut off', '{"jsonrpc":"2.0","id":ID,"result":{"content":[', /unreadable JSON/],
    ['too deep', `{"jsonrpc":"2.0","id":ID,"result":{"a":${'['.repeat(200)}${']'.repeat(200)}}}`, /maxDepth/],
    ['a null result', '{"jsonrpc":"2.0","id":ID,"result":null}', /neither a result object nor an error/],
    ['an error with no id', '{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Bad"}}', /odd refused: Bad/],
  ])('a reply that is %s fails its call at once', async (_, reply, message) => {
    const { client } = await open();
    await expect(textOf(client, 'verbatim', { reply })).rejects.toThrow(message);
    expect(await textOf(client, 'echo', { message: 'on' })).toBe('on');
  });

  test('a batch of replies is read', async () => {
    const { client } = await open();
    const reply = '[{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"batched"}]}}]';
    expect(await textOf(client, 'verbatim', { reply })).toBe('batched');
  });

  test('a flood on stderr blocks nothing', async () => {
    const { client } = await open();
    expect(await textOf(client, 'flood', { lines: 200_000 })).toBe('flooded');
  });

  test('integers past 2^53 pass exactly, both ways', async () => {
    const { client } = await open();
    expect(await textOf(client, 'raw', { id: 9007199254740993n })).toContain('"id":9007199254740993}');
    const reply = '{"jsonrpc":"2.0","id":ID,"result":{"content":[],"structuredContent":{"n":-1234567890123456789}}}';
    const result = await client.callTool({ name: 'verbatim', arguments: { reply } });
    expect(result.structuredContent).toEqual({ n: -1234567890123456789n });
  });
});

describe('lists', () => {
  test('odd tools are repaired or left out, one by one', async () => {
    const { client, kinds } = await open('odd-tools');
    const { tools, ...rest } = await client.listTools();
    expect(tools.slice(0, 3)).toEqual([
      { name: 'echo', inputSchema: { type: 'object' } },
      { name: 'no-schema', inputSchema: { type: 'object' } },
      { name: 'no-type', inputSchema: { type: 'object', properties: { a: { default: null } } } },
    ]);
    expect(tools).toHaveLength(4);
    expect(rest).toEqual({});
    expect(kinds()).toEqual(['bad-schema', 'bad-schema', 'bad-item']);
  });

  test('an empty cursor is followed, and overlapping pages give each tool once', async () => {
    const { client, kinds } = await open('paged');
    expect(await toolNames(client)).toEqual(['a', 'b']);
    expect(kinds()).toEqual([]);
  });

  test.each(['same-cursor', 'empty-cursor', 'fresh-cursors'])('%s paging ends, with a warning', async (fault) => {
    const { client, kinds } = await open(fault);
    expect(await toolNames(client)).toEqual(['echo']);
    expect(kinds()).toEqual(['pagination']);
  });

  test.each([
    [{}, 1000, 'maxListPages'],
    [{ maxListItems: 7 }, 7, 'maxListItems'],
  ])('endless tools stop at the limit %o', async (limits, count, setting) => {
    const { client, oddities } = await open('endless-tools', limits);
    const list = await client.listTools();
    expect(list.tools).toHaveLength(count);
    expect(list.nextCursor).toBeDefined();
    expect(oddities.at(-1).message).toContain(setting);
  });

  test('what the server does not offer is not asked for', async () => {
    const { client } = await open();
    expect(await client.listResources()).toEqual({ resources: [] });
    expect(await client.listPrompts()).toEqual({ prompts: [] });
  });
});

describe('results', () => {
  const reply = (client, result) => client.callTool({ name: 'reply', arguments: { result } });

  test('nulls and malformed blocks lose nothing', async () => {
    const { client } = await open();
    const result = await reply(client, { content: ['plain', { type: 'text', text: 5 }], isError: null, _meta: null });
    expect(result).toEqual({
      content: [
        { type: 'text', text: 'plain' },
        { type: 'text', text: '{"type":"text","text":5}' },
      ],
    });
  });

  test('structured content is checked by its declared dialect, except in errors', async () => {
    const { client } = await open('draft-07');
    await client.listTools();
    expect((await reply(client, { structuredContent: { sum: 3 } }))._meta).toBeUndefined();
    expect((await reply(client, { structuredContent: { sum: 'x' } }))._meta['tooldock/outputProblem']).toMatch(/sum/);
    const failure = { content: [{ type: 'text', text: 'no' }], structuredContent: { why: 1 }, isError: true };
    expect(await reply(client, failure)).toEqual(failure);
  });

  test('a result that cannot be checked is kept, and marked', async () => {
    const { client } = await open('odd-tools');
    await client.listTools();
    const result = await reply(client, { structuredContent: { sum: 3 } });
    expect(result.structuredContent).toEqual({ sum: 3 });
    expect(result._meta['tooldock/outputProblem']).toContain('could not be checked');
  });

  test('a refusal keeps its code and data', async () => {
    const { client } = await open();
    const error = await textOf(client, 'refuse', { error: { code: 4711, message: 'no', data: [1] } }).catch((e) => e);
    expect(error).toBeInstanceOf(McpError);
    expect(error).toMatchObject({ code: 4711, data: [1], server: 'odd', reason: 'no' });
  });
});

describe('time limits and cancellation', () => {
  test('silence times out, names the setting and cancels the call', async () => {
    const { client } = await open();
    const error = await textOf(client, 'hang', {}, { timeout: 50 }).catch((e) => e);
    expect(error).toBeInstanceOf(LocalError);
    expect(error).toMatchObject({ code: 'timeout', outcomeUnknown: true });
    expect(error.message).toMatch(/odd .*"hang".*setting: timeout/);
    expect(await textOf(client, 'cancelled')).toBe('1');
  });

  test('progress extends the limit, up to the ceiling', async () => {
    const { client } = await open();
    const seen = [];
    const options = { timeout: 2000, maxTotalTimeout: 2500, onprogress: (progress) => seen.push(progress) };
    await expect(textOf(client, 'steps', { count: 1000, pause: 20 }, options)).rejects.toThrow('maxTotalTimeout');
    expect(seen[0]).toEqual({ progress: 1, total: 1000 });
  });

  test('an abort reaches the server', async () => {
    const { client } = await open();
    const controller = new AbortController();
    const call = textOf(client, 'hang', {}, { signal: controller.signal });
    controller.abort();
    await expect(call).rejects.toMatchObject({ name: 'AbortError' });
    expect(await textOf(client, 'cancelled')).toBe('1');
  });

  test('a mute server fails its start by the named limit', async () => {
    await expect(open('mute', { startTimeout: 200 })).rejects.toThrow(/odd did not start.*startTimeout/);
  });
});

describe("a server's questions", () => {
  const ask = async (client, method, params) => JSON.parse(await textOf(client, 'ask', { method, params }));

  test('are answered by the handlers, with form defaults filled in', async () => {
    const roots = [{ uri: 'file:///project' }];
    const { client } = await open('', { roots, onElicit: () => ({ action: 'accept', content: { name: '张三' } }) });
    const requestedSchema = { type: 'object', properties: { name: { default: 'x' }, age: { default: 30 } } };
    expect(await ask(client, 'elicitation/create', { message: '?', requestedSchema })).toEqual({
      action: 'accept',
      content: { name: '张三', age: 30 },
    });
    expect(await ask(client, 'roots/list')).toEqual({ roots });
    expect(await ask(client, 'ping')).toEqual({});
    expect(await ask(client, 'sampling/createMessage', {})).toMatchObject({ code: -32601 });
  });

  test('never show the user a link that is not https', async () => {
    const shown = [];
    const { client } = await open('', { onElicit: (request) => shown.push(request) });
    const params = { mode: 'url', message: 'Sign in', url: 'javascript:alert(1)' };
    expect(await ask(client, 'elicitation/create', params)).toMatchObject({ code: -32602 });
    expect(shown).toEqual([]);
  });
});
