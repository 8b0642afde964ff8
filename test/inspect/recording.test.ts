import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { connect, openRecording, UsageError } from 'tooldock';
import { describe, expect, test } from 'vitest';
import { parseRecording } from '../../src/inspect/recording.js';
import { root, runCommand, runNode, scratch } from '../support/command.js';
import { odd, textOf } from '../support/odd.js';
import { startStrictModel } from '../support/strict-model.js';

function workspace(mcpServers = {}) {
  const cwd = scratch();
  writeFileSync(join(cwd, 'mcp.json'), JSON.stringify({ mcpServers }));
  const run = (line, env) =>
    runCommand([...line.split(' '), '--config', 'mcp.json'], { cwd, env: { TOOLDOCK_HOME: cwd, ...env } });
  return {
    cwd,
    run,
    path: join(cwd, 'session.jsonl'),
    record: (line, env) => run(`${line} --record session.jsonl`, env),
  };
}

describe.concurrent('record and replay', () => {
  test('a recording answers what it holds, in any order, and refuses the rest clearly', async ({ expect }) => {
    const { cwd, run, record, path } = workspace();
    await record('call calculator add a=2 b=40');
    await record('call calculator calculate expression=8^10');
    expect(statSync(path).mode & 0o77).toBe(0);
    expect((await run('call session.jsonl calculate expression=8^10')).stdout).toBe('1073741824\n');
    expect((await run('call session.jsonl add b=40 a=2')).stdout).toBe('42\n');
    expect((await runNode([join(root, 'examples/replay.mjs')], { cwd })).stdout).toBe('42\n');
    const { status, stderr } = await run('call session.jsonl add a=1 b=1');
    expect(status).toBe(1);
    expect(stderr).toMatch(/session\.jsonl has no answer to tools\/call .*"a":1.*It has: .*"a":2/);
  });

  test('an agent meets the same tools, prompt and results without the real servers', async ({ expect }) => {
    const { run, record } = workspace();
    const add = { name: 'add_customer', arguments: { name: '张三', phone: '13800000000' } };
    const list = { name: 'list_customers' };
    const model = await startStrictModel(({ round }) => (round > 3 ? 'done' : { calls: [round === 2 ? add : list] }));
    await run('list crm users');
    expect((await record('ask go crm users --yes', model.env)).status).toBe(0);
    const live = model.requests.at(-1);
    expect((await run('ask go session.jsonl', model.env)).status).toBe(0);
    const replayed = model.requests.at(-1);
    await model.close();
    const seen = ({ system, tools, messages }) => ({ system, tools, texts: messages.map(({ text }) => text) });
    expect(replayed).not.toBe(live);
    expect(seen(replayed)).toEqual(seen(live));
    expect(seen(live).texts.at(-1)).toContain('张三');
  });

  test('known secrets are removed, also where the server echoes them', async ({ expect }) => {
    const env = { API_TOKEN: '${MY_TOKEN}', QUOTED: 'p"ss\\word 123', PIN_SECRET: 'plum', FORMAT: 'text' };
    const { run, record, path } = workspace({ odd: odd('', env) });
    const MY_TOKEN = 'tok/en+9f8e7d6c';
    const encoded = `${encodeURIComponent(MY_TOKEN)},${Buffer.from(MY_TOKEN).toString('base64')}`;
    expect((await record('call odd env', { MY_TOKEN })).stdout).toContain(MY_TOKEN);
    await record(`call odd echo message=${encoded}`, { MY_TOKEN });
    expect(readFileSync(path, 'utf8')).not.toMatch(/9f8e7d6c|word 123|plum|dG9rL2Vu/);
    expect(JSON.parse((await run('call session.jsonl env')).stdout)).toMatchObject({
      API_TOKEN: '[secret]',
      QUOTED: '[secret]',
      FORMAT: 'text',
    });
    expect((await run('call session.jsonl echo message=any,other')).stdout).toBe('[secret],[secret]\n');
  });

  test('binary content loses its secrets, and stays base64', async ({ expect }) => {
    const { record, path } = workspace({
      odd: odd('', { API_TOKEN: '密钥-9f8e7d6c', SIGNING_KEY: 'c2lnbmluZy1rZXkx' }),
    });
    const bytes = (text) => Buffer.concat([Buffer.from([0xff, 0]), Buffer.from(text)]).toString('base64');
    const blocks = (blob, data) => [
      { type: 'resource', resource: { uri: 'file:///env', blob } },
      { type: 'image', mimeType: 'image/png', data },
    ];
    const content = blocks(bytes('KEY=密钥-9f8e7d6c;'), 'c2lnbmluZy1rZXkx');
    await record(`call odd raw --args ${JSON.stringify({ content })}`);
    const masked = blocks(bytes('KEY=[secret];'), btoa('[secret]'));
    expect(readFileSync(path, 'utf8')).toContain(`"arguments":${JSON.stringify({ content: masked })}`);
  });

  test('progress, refusals and exact integers replay, and a later run wins', async ({ expect }) => {
    const { record, path } = workspace({ odd: odd() });
    await record('call odd steps --args {"count":2,"pause":1}');
    await record('call odd refuse --args {"error":{"code":4711,"message":"no"}}');
    await record('call odd raw --args {"id":9007199254740993}');
    await record('call odd pid');
    appendFileSync(path, '{"time":1,"server":"odd","conn');
    const latest = (await record('call odd pid')).stdout.trim();
    const client = await connect(openRecording(path).odd);
    const seen = [];
    await textOf(client, 'steps', { pause: 1, count: 2 }, { onprogress: ({ progress }) => seen.push(progress) });
    expect([seen, await textOf(client, 'pid'), client.server.instructions]).toEqual([[1, 2], latest, 'Be odd.']);
    await expect(textOf(client, 'refuse', { error: { code: 4711, message: 'no' } })).rejects.toMatchObject({
      code: 4711,
    });
    expect(await textOf(client, 'raw', { id: 9007199254740993n })).toContain('9007199254740993');
    await expect(textOf(client, 'raw', { id: 9007199254740992n })).rejects.toThrow('no answer');
  });

  test('another file is neither overwritten nor replayed', async ({ expect }) => {
    const { run, record, path } = workspace();
    writeFileSync(path, '{"my":"data"}\n');
    expect(await record('list calculator')).toMatchObject({ status: 2, stderr: expect.stringContaining('left alone') });
    expect(await run('list session.jsonl')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('not a recording'),
    });
    expect(readFileSync(path, 'utf8')).toBe('{"my":"data"}\n');
  });
});

test('a recording reads the same with any line ends, and damage gives an error that names the line', () => {
  const header = '{"format":"tooldock-recording","version":1}';
  const entry = (message) => ({ time: 1, server: 's', connection: 'r/1', direction: 'to-server', message });
  const messages = fc.array(fc.record({ method: fc.string({ unit: 'grapheme' }) }, { noNullPrototype: true }), {
    minLength: 2,
  });
  fc.assert(
    fc.property(
      messages,
      fc.constantFrom('\n', '\r\n', '\n\n', ' \r', '\n// a comment\n'),
      fc.nat(),
      (list, end, cut) => {
        const lines = list.map((message) => JSON.stringify(entry(message)));
        expect(parseRecording(`\ufeff${[header, ...lines].join(end)}`, 'f')).toEqual(list.map(entry));
        lines[0] = lines[0].slice(0, 1 + (cut % (lines[0].length - 1)));
        expect(() => parseRecording([header, ...lines].join('\n'), 'f')).toThrow(/^f, line 2: /);
      },
    ),
    { seed: 7, numRuns: 100 },
  );
  expect(() => parseRecording(header.replace('1', '2'), 'f')).toThrow(UsageError);
});
